rubric: sgd_lab
about: Right, with np.matrix, its inverse, column results and prints.
score: 100
mistakes: []
verdicts: {}
