format: 1
title: Lab 1
file: linreg.py
limits: {cpu_seconds: 0.3}
data:
  plane: {generate: linear, rows: 8, features: 2, noise: 0.3, seed: 1}
tasks:
  predict: {method: evaluate, call: "predictions = predict(X, w)"}
  cost: {method: evaluate, call: "cost = cost(X, y, w)"}
checks:
  predict: {title: Predictions, task: predict, data: plane, points: 6}
  cost: {title: The secret cost, task: cost, data: plane, points: 4, visibility: after_published}
