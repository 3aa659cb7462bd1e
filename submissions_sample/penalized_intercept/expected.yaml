rubric: sgd_lab
about: The ridge penalty also shrinks the intercept.
score: 82
mistakes: [intercept_penalized]
verdicts:
  ridge: wrong
  ridge_hidden: wrong
