# A rare outcome, with costs, tuned thresholds, slices, gates and the four criteria beyond accuracy.
#   reportgen build configs/binary.yaml
title: Who will see a doctor ten times or more this year?
description: >
  RAND Health Insurance Experiment, tested on people held out from training. The baseline knows only the
  enrolment survey; forest and boosting also know last year's use of care.
task: binary
positive: frequent
primary_metric: expected_cost
metrics: [expected_cost, average_precision, recall, precision, roc_auc, log_loss]

error_costs: {fp: 1, fn: 10}        # missing a frequent visitor costs as much as ten needless calls
threshold:
  tune: expected_cost
  using: ../sample_runs/binary/{name}/validation.csv.gz
  max: {fpr: 0.15}                  # as many needless calls as the staff can make

truth: ../sample_runs/binary/truth.csv
columns:
  group: person                     # one person's years are not independent
slices: [{column: sex, protected: true}, plan, {column: age, bins: [18, 35, 50]}]
discover: [sex, plan, age]           # looks for weak slices that nobody named
worst_rows: {count: 5, show: [sex, age, plan]}   # the report then carries these rows

gates:
  - {metric: roc_auc, min: 0.8}
  - {metric: average_precision, min_gain: 0}
  - {metric: expected_cost, min_gain: 10%}
  - {metric: roc_auc, max_drop: 0.005, significant: true, slice: sex}
  - {metric: equalized_odds, max_gap: 0.1, significant: true, slice: sex}

runs:
  - name: logistic
    description: Logistic regression on the enrolment survey.
    predictions: ../sample_runs/binary/logistic/predictions.csv
    params: ../sample_runs/binary/logistic/params.yaml
    cost: {train_seconds: 0.0113, predict_seconds: 0.00334, model_bytes: 3273}
    scaling:
      - {rows: 875, train_seconds: 0.00694, predict_seconds: 0.00249}
      - {rows: 1750, train_seconds: 0.00549, predict_seconds: 0.00303}
      - {rows: 3500, train_seconds: 0.00696, predict_seconds: 0.00226}
      - {rows: 7000, train_seconds: 0.00779, predict_seconds: 0.00316}
    stress:
      missing values: ../sample_runs/binary/logistic/missing.csv.gz
      noise: ../sample_runs/binary/logistic/noise.csv.gz
      outliers: ../sample_runs/binary/logistic/outliers.csv.gz
    interpretability:
      note: Eleven coefficients that can be read directly. Importances are by permutation.
      importances: ../sample_runs/binary/logistic/importances.csv

  - name: forest
    description: A random forest on the survey and last year's use of care.
    predictions: ../sample_runs/binary/forest/predictions.csv
    params: ../sample_runs/binary/forest/params.yaml
    cost: {train_seconds: 1.55, predict_seconds: 0.0721, model_bytes: 4199748}
    scaling:
      - {rows: 875, train_seconds: 0.267, predict_seconds: 0.0234}
      - {rows: 1750, train_seconds: 0.442, predict_seconds: 0.0221}
      - {rows: 3500, train_seconds: 0.714, predict_seconds: 0.0379}
      - {rows: 7000, train_seconds: 1.42, predict_seconds: 0.0754}
    stress:
      missing values: ../sample_runs/binary/forest/missing.csv.gz
      noise: ../sample_runs/binary/forest/noise.csv.gz
      outliers: ../sample_runs/binary/forest/outliers.csv.gz
    interpretability:
      note: 200 deep trees, too many to read. Importances are by permutation.
      importances: ../sample_runs/binary/forest/importances.csv

  - name: boosting
    description: Gradient boosting on the survey and last year's use of care.
    predictions: ../sample_runs/binary/boosting/predictions.csv
    params: ../sample_runs/binary/boosting/params.yaml
    training_log: ../sample_runs/binary/boosting/training_log.csv
    cost: {train_seconds: 0.1, predict_seconds: 0.0244, model_bytes: 124142}
    scaling:
      - {rows: 875, train_seconds: 0.0431, predict_seconds: 0.00642}
      - {rows: 1750, train_seconds: 0.0517, predict_seconds: 0.00785}
      - {rows: 3500, train_seconds: 0.074, predict_seconds: 0.0147}
      - {rows: 7000, train_seconds: 0.108, predict_seconds: 0.0276}
    stress:
      missing values: ../sample_runs/binary/boosting/missing.csv.gz
      noise: ../sample_runs/binary/boosting/noise.csv.gz
      outliers: ../sample_runs/binary/boosting/outliers.csv.gz
    interpretability:
      note: A sum of 120 shallow trees. Importances are by permutation.
      importances: ../sample_runs/binary/boosting/importances.csv
