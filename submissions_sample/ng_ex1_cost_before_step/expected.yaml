rubric: ng_ex1
about: gradientDescent records the cost from before each step.
score: 84
mistakes: [cost_before_step]
verdicts:
  descent: wrong
  descent_long: wrong
  descent_hidden: wrong
