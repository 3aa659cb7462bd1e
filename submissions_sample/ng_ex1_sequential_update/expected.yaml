rubric: ng_ex1
about: gradientDescentMulti's temp is theta itself, not a copy.
score: 82
mistakes: [sequential_update]
verdicts:
  descent_multi: wrong
  descent_multi_hidden: wrong
