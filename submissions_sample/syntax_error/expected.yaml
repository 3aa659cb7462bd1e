rubric: sgd_lab
about: A bracket in cost is never closed. The other functions keep their points.
score: 88
mistakes: []
verdicts:
  cost: raised
  cost_hidden: raised
