rubric: ng_ex1
about: A right solution.
score: 100
mistakes: []
verdicts: {}
