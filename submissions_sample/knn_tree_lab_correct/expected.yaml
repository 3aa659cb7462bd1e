rubric: knn_tree_lab
about: A right solution.
score: 100
mistakes: []
verdicts: {}
