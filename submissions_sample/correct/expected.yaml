rubric: sgd_lab
about: A right solution in plain NumPy.
score: 100
mistakes: []
verdicts: {}
