rubric: optimization_lab
about: fit_online appends the same array after every row.
score: 97
mistakes: [history_aliased]
verdicts:
  stream: wrong
