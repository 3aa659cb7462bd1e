rubric: ng_c1w2
about: The cost keeps only the last row, which also spoils the history.
score: 50
mistakes: [cost_not_summed]
verdicts:
  cost: wrong
  cost_hidden: wrong
  descent: wrong
