rubric: uw_polyreg
about: A right solution.
score: 100
mistakes: []
verdicts: {}
