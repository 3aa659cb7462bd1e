rubric: uw_polyreg
about: predict standardises new rows by their own mean and deviation.
score: 50
mistakes: [scaling_not_reused]
verdicts:
  predict: wrong
  predict_hidden: wrong
  learning_curve: wrong
  learning_curve_hidden: wrong
