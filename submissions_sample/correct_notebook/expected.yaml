rubric: sgd_lab
about: Right, in a notebook with magics, plots and a data file that was not handed in.
score: 100
mistakes: []
verdicts: {}
