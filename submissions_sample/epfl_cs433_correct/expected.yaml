rubric: epfl_cs433
about: A right solution.
score: 100
mistakes: []
verdicts: {}
