# A random search of 36 trainings: what was tried, what is best, and whether that is real.
#   reportgen build configs/sweep.yaml
title: Tuning the frequent-visitor model
description: A random search over gradient boosting, against a logistic regression on the enrolment survey.
task: binary
positive: frequent
primary_metric: log_loss
metrics: [log_loss, roc_auc, average_precision]
threshold: 0.15

truth: ../sample_runs/sweep/truth.csv
align: position                # the files have no ids
columns: {group: person}

baseline: logistic
runs:
  - name: logistic
    predictions: ../sample_runs/sweep/logistic/predictions.csv.gz
  - predictions: "../sample_runs/sweep/trials/{name}/predictions.csv.gz"     # a run for each folder
    params: "../sample_runs/sweep/trials/{name}/params.json"
