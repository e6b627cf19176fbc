# Forecasts that give five quantiles for each month, and so a 90% band.
#   reportgen build configs/quantile.yaml
title: Sea temperature off Peru, a month ahead
description: >
  Each month's departure from normal in °C, at the surface of the Niño 1+2 region, from NOAA. The models are
  trained on 1950 to 1990, and tested on 1991 to 2010.
task: quantile

truth: ../sample_runs/quantile/truth.csv
columns:
  id: month
  time: month
  y_quantiles: {0.05: q05, 0.25: q25, 0.5: q50, 0.75: q75, 0.95: q95}
slices: [season]
worst_rows: 5

gates:
  - {metric: pinball, max_drop: 0, significant: true, runs: [linear]}
  - {metric: coverage_bias, max: 0.1, runs: [linear]}

runs:
  - name: persistence
    description: Last month's departure from normal, plus the quantiles of its past changes.
    predictions: ../sample_runs/quantile/persistence.csv
  - name: linear
    description: Linear quantile regression on the last three months and the season.
    predictions: ../sample_runs/quantile/linear.csv
  - name: boosting
    description: Gradient boosting on the same inputs, with a model for each quantile.
    predictions: ../sample_runs/quantile/boosting.csv
