# Forecasts of many series, each scaled by how hard its own past was to predict.
#   reportgen build configs/forecast.yaml
title: Births per woman, ten years ahead
description: >
  Each country's total fertility rate, from the World Bank's World Development Indicators. The forecasts for
  2002 to 2011 are made from the twenty years before.
task: regression
primary_metric: mase
metrics: [mase, rmsse, mae, rmse, bias]

truth: ../sample_runs/forecast/truth.csv
columns: {series: country, time: year, y_true: births}
forecast: {train: ../sample_runs/forecast/train.csv}
slices: [{column: rate_in_2001, bins: [2, 4]}]

gates:
  - {metric: mase, min_gain: 0, runs: [damped trend]}

runs:
  - name: last value
    description: The rate stays as it was in 2001.
    predictions: ../sample_runs/forecast/last_value.csv
  - name: drift
    description: It goes on changing by its mean yearly percentage.
    predictions: ../sample_runs/forecast/drift.csv
  - name: damped trend
    description: The last three years' trend goes on, and fades by a fifth each year.
    predictions: ../sample_runs/forecast/damped_trend.csv
