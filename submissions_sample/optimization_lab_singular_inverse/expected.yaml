rubric: optimization_lab
about: least_squares inverts a matrix that may have no inverse.
score: 94
mistakes: [singular_inverse]
verdicts:
  many_solutions: raised
