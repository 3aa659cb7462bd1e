rubric: epfl_cs433
about: The diagonal gets λ where this lab asks for 2nλ.
score: 87
mistakes: [penalty_scale]
verdicts:
  ridge: wrong
  ridge_hidden: wrong
