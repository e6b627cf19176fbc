# Metrics of your own. A config never runs code, so the command names the file that declares them:
#   reportgen build configs/with_plugin/own_metrics.yaml --plugin configs/with_plugin/metrics.py
title: Diabetes progression, by our own metrics
description: >
  442 patients from the study in Efron, Hastie, Johnstone and Tibshirani (2004), under ten-fold
  cross-validation.
task: regression
primary_metric: shortfall
metrics: [shortfall, within_50, p90_error, mae]

truth: ../../sample_runs/regression/truth.csv
columns: {fold: fold}
slices:
  - {column: bmi, bins: [25, 30]}

gates:
  - {metric: shortfall, max_drop: 0, significant: true}
  - {metric: p90_error, max: 100}

runs:
  - {name: tree, predictions: ../../sample_runs/regression/tree/predictions.csv}
  - {name: ridge, predictions: ../../sample_runs/regression/ridge/predictions.csv}
  - {name: forest, predictions: ../../sample_runs/regression/forest/predictions.csv}
