rubric: optimization_lab
about: A right solution.
score: 100
mistakes: []
verdicts: {}
