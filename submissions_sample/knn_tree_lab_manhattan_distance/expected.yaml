rubric: knn_tree_lab
about: Neighbours are found by Manhattan distance, which is only right with one feature.
score: 68
mistakes: []
verdicts:
  neighbours: wrong
  neighbours_hidden: wrong
