rubric: sgd_lab
about: The starter file, handed in as it came.
score: 0
mistakes: [not_implemented]
verdicts:
  predict: raised
  predict_hidden: raised
  cost: raised
  cost_hidden: raised
  toy: raised
  first_passes: raised
  inputs_unchanged: raised
  fit_hidden: raised
  fit_long: raised
  normal: raised
  normal_hidden: raised
  ridge: raised
  ridge_hidden: raised
