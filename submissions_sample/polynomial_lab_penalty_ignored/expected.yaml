rubric: polynomial_lab
about: The constructor drops reg_param.
score: 84
mistakes: [penalty_ignored]
verdicts:
  ridge: wrong
  ridge_hidden: wrong
