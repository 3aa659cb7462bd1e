rubric: sgd_lab
about: A loop in fit_normal never advances. The other functions keep their points.
score: 82
mistakes: []
verdicts:
  normal: time_limit
  normal_hidden: time_limit
