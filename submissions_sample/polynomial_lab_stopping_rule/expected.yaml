rubric: polynomial_lab
about: fit_SGD stops on half the summed error, not on the mean.
score: 91
mistakes: [stopping_rule]
verdicts:
  sgd_stops: wrong
  sgd_hidden: wrong
