rubric: sgd_lab
about: Right, with a DataFrame inside and a Series returned.
score: 100
mistakes: []
verdicts: {}
