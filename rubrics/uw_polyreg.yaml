# The polynomial regression interface of the University of Washington's CSE 446/546, on our own data.
# X and y are columns. fit expands X, standardises it, adds the intercept and solves the ridge equations;
# predict reuses the training mean and deviation.
format: 1
title: "Polynomial regression and learning curves"
file: polyreg.py
seed: 446
conventions:
  cost: mean
  intercept: [first, last]
  standardize: true
  std: [population, sample]
inputs: {X: column, y: column}
names: {reg_lambda: regLambda, weight: theta}
provide:
  - {path: uw_polyreg/utils.py, as: utils.py}   # the starter's decorators come from it

data:
  few: {generate: curve, rows: 5, seed: 81}
  curve: {generate: curve, rows: 10, noise: 0.2, test_rows: 6, seed: 82}
  other: {generate: curve, rows: 16, noise: 0.3, test_rows: 10, seed: 83}

tasks:
  features:
    method: features
    conventions: {intercept: none, standardize: false}
    call:
      - model = PolynomialRegression(degree=degree)
      - features = model.polyfeatures(X, degree)
  fit:
    method: ridge
    call:
      - model = PolynomialRegression(degree=degree, reg_lambda=lam)
      - model.fit(X, y)
      - weights = model.weight
  predict:
    method: ridge
    call:
      - model = PolynomialRegression(degree=degree, reg_lambda=lam)
      - model.fit(X, y)
      - predictions = model.predict(X_test)
  refit:
    method: ridge
    call:
      - model = PolynomialRegression(degree=degree, reg_lambda=lam)
      - model.fit(X_test, y_test)
      - model.fit(X, y)
      - weights = model.weight
  error:
    method: evaluate
    call: cost = mean_squared_error(y_hat, y)
  learning_curve:
    method: learning_curve
    call: train_errors, test_errors = learningCurve(X, y, X_test, y_test, lam, degree)

checks:
  features:
    title: "polyfeatures: the powers from 1 to the degree"
    task: features
    data: few
    with: {degree: [1, 2, 4]}
    points: 12
  fit:
    title: "fit: the weights"
    task: fit
    data: curve
    with: {degree: [1, 3], lam: [0.01, 2]}
    points: 18
  predict:
    title: "predict: new rows"
    task: predict
    data: curve
    with: {degree: 3, lam: [0.01, 2]}
    points: 16
  refit:
    title: "fit: a second fit forgets the first"
    task: refit
    data: curve
    with: {degree: 2, lam: 0.5}
    points: 2
  error:
    title: mean_squared_error
    task: error
    data: [few, curve]
    points: 10
  learning_curve:
    title: learningCurve
    task: learning_curve
    data: curve
    with: {degree: 2, lam: 1}
    points: 16

  fit_hidden:
    title: "fit: other data"
    task: fit
    data: other
    with: {degree: 5, lam: 0.5}
    points: 8
    visibility: after_published
  predict_hidden:
    title: "predict: other data, and no penalty"
    task: predict
    data: other
    with: {degree: 4, lam: [0.3, 0]}
    points: 10
    visibility: after_published
  learning_curve_hidden:
    title: "learningCurve: other data"
    task: learning_curve
    data: other
    with: {degree: 3, lam: 0.5}
    points: 8
    visibility: after_published
