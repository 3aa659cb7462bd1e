rubric: sgd_lab
about: Right, with loops and lists and no imports.
score: 100
mistakes: []
verdicts: {}
