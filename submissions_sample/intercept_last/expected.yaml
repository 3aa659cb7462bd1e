rubric: sgd_lab
about: The ones go last throughout. The slip costs half of predict's points and nothing later.
score: 94
mistakes: [intercept_position]
verdicts:
  predict: wrong
  predict_hidden: wrong
  cost: wrong
  cost_hidden: wrong
  toy: wrong
  first_passes: wrong
  inputs_unchanged: wrong
  fit_hidden: wrong
  fit_long: wrong
  normal: wrong
  normal_hidden: wrong
  ridge: wrong
  ridge_hidden: wrong
