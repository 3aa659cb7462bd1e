rubric: regularization_lab
about: fit_sgd shuffles the rows and leaves the targets in place.
score: 79
mistakes: [rows_unpaired]
verdicts:
  sgd: wrong
  sgd_converges: wrong
  sgd_hidden: wrong
