rubric: sgd_lab
about: One step a pass, from all rows together.
score: 60
mistakes: [batch_instead_of_sgd]
verdicts:
  toy: wrong
  first_passes: wrong
  inputs_unchanged: wrong
  fit_hidden: wrong
  fit_long: wrong
