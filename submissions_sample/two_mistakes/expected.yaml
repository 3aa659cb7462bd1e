rubric: sgd_lab
about: The cost is a mean, which is a slip, and the step goes uphill, which is not.
score: 54
mistakes: [cost_scale, gradient_sign]
verdicts:
  cost: wrong
  cost_hidden: wrong
  toy: wrong
  first_passes: wrong
  inputs_unchanged: wrong
  fit_hidden: wrong
  fit_long: wrong
