rubric: sgd_lab
about: The update lacks the factor x. No mistake in the catalogue fits, so none is named.
score: 60
mistakes: []
verdicts:
  toy: wrong
  first_passes: wrong
  inputs_unchanged: wrong
  fit_hidden: wrong
  fit_long: wrong
