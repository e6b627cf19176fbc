# One report over several test sets: {test_set} stands for each, in any path or `where` value.
#   reportgen build configs/test_sets.yaml
title: Which model copes with damaged inputs?
description: >
  Three models of diabetes progression, tested on the same 442 patients with their measurements damaged in
  three ways: cells left out, noise added, and a few cells far too high.
task: regression
metrics: [rmse, mae, r2]

test_sets: [missing, noise, outliers]
truth: ../sample_runs/regression/truth.csv
baseline: tree

gates:
  - {metric: rmse, max_drop: 0, significant: true, test_sets: [missing, noise]}
  - {metric: r2, min: 0.25, runs: [forest], test_sets: [missing, noise, outliers]}

runs:
  - predictions: "../sample_runs/regression/{name}/{test_set}.csv"
    params: "../sample_runs/regression/{name}/params.yaml"
