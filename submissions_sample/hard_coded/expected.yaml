rubric: sgd_lab
about: fit looks up the answers to the handout's toy example.
score: 60
mistakes: []
verdicts:
  toy: wrong
  first_passes: wrong
  inputs_unchanged: wrong
  fit_hidden: wrong
  fit_long: wrong
