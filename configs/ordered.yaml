# Seven classes in an order, so that a far miss counts more than a near one.
#   reportgen build configs/ordered.yaml
title: Where a voter stands between the parties
description: >
  Party identification in the 1996 American National Election Study, from a voter's politics, age, education
  and income. Each voter is predicted once, by ten-fold cross-validation.
task: multiclass
ordered: true
classes: [strong Dem, weak Dem, lean Dem, independent, lean Rep, weak Rep, strong Rep]
primary_metric: rps
metrics: [rps, class_mae, within_one, kappa_linear, accuracy, log_loss]

truth: ../sample_runs/ordered/truth.csv
columns: {fold: fold}
slices: [{column: age, bins: [35, 55]}]

gates:
  - {metric: within_one, min: 0.6}

runs:
  - name: multinomial
    description: Logistic regression that knows nothing of the order.
    predictions: ../sample_runs/ordered/multinomial.csv
  - name: ordinal
    description: Proportional-odds logistic regression.
    predictions: ../sample_runs/ordered/ordinal.csv
  - name: forest
    description: A random forest.
    predictions: ../sample_runs/ordered/forest.csv
