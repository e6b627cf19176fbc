# Each row has any number of labels, and each run a probability for every label.
#   reportgen build configs/multilabel.yaml
title: The functions of yeast genes
description: >
  Which of 14 functional classes a gene belongs to, from its expression and its phylogenetic profile.
  The models are trained on 1,500 genes and tested on the other 917.
task: multilabel
classes: [Class1, Class2, Class3, Class4, Class5, Class6, Class7,
          Class8, Class9, Class10, Class11, Class12, Class13, Class14]
threshold: 0.4
truth: ../sample_runs/multilabel/truth.csv
worst_rows: 5

gates:
  - {metric: f1_micro, min: 0.6}
  - {metric: recall, min: 0.5, class: Class3}

runs:
  - name: logistic
    description: A logistic regression for each label.
    predictions: ../sample_runs/multilabel/logistic.csv
  - name: neighbours
    description: The labels of the 15 nearest genes.
    predictions: ../sample_runs/multilabel/neighbours.csv
  - name: forest
    description: One random forest for all the labels.
    predictions: ../sample_runs/multilabel/forest.csv
