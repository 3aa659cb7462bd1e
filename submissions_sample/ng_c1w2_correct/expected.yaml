rubric: ng_c1w2
about: A right solution.
score: 100
mistakes: []
verdicts: {}
