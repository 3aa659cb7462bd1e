# The interface of the week 2 notebook in Andrew Ng's Machine Learning Specialization, on our own data.
# x and y are flat, w and b are numbers, and the cost is Σ r² / 2n.
format: 1
title: "Linear regression with one variable"
file: C1_W2_Linear_Regression.ipynb
seed: 12
conventions: {cost: half_mean, intercept: separate}
inputs: {X: flat, w: scalar}

data:
  line: {generate: linear, rows: 7, seed: 61}
  shops: {X: [3.5, 6.2, 8.1, 12.4, 15], y: [1.2, 3.9, 5.5, 11.3, 13.1]}
  other: {generate: linear, rows: 30, noise: 0.5, seed: 62}

tasks:
  cost:
    method: evaluate
    call: cost = compute_cost(X, y, w, b)
  gradient:
    method: evaluate
    call: gradient, bias_gradient = compute_gradient(X, y, w, b)
  descent:   # the notebook supplies this function, and it is handed the student's two
    method: gradient_descent
    call: >-
      weights, bias, history, _weight_history = gradient_descent(X, y, start, start_bias,
      compute_cost, compute_gradient, alpha, iterations)

checks:
  cost:
    title: compute_cost
    task: cost
    data: [shops, line]
    with: {w: 2, b: 1}
    points: 25
  gradient_at_zero:
    title: "compute_gradient: at w = 0, b = 0"
    task: gradient
    data: shops
    with: {w: 0, b: 0}
    points: 10
  gradient:
    title: "compute_gradient: elsewhere"
    task: gradient
    data: [shops, line]
    points: 25
  descent:
    title: "gradient_descent: with your two functions"
    task: descent
    data: line
    with: {alpha: 0.3, iterations: [1, 2, 10]}
    points: 10

  cost_hidden:
    title: "compute_cost: other data"
    task: cost
    data: other
    points: 15
    visibility: after_published
  gradient_hidden:
    title: "compute_gradient: other data"
    task: gradient
    data: other
    points: 15
    visibility: after_published
