rubric: regularization_lab
about: choose_degree takes its test errors from the training rows.
score: 85
mistakes: [scored_on_training]
verdicts:
  by_degree: wrong
  by_degree_hidden: wrong
