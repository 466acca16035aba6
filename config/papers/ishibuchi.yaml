# Ishibuchi and Yamamoto (2004), as Zheng's survey reports it: fuzzy rules, prescreened and then
# selected for accuracy, few rules and few conditions.
studies:
  - name: ishibuchi-wine
    paper: ishibuchi
    title: Fuzzy rule selection on wine
    caveat: >-
      The 900 candidates and the GA's rates are recalled. The number of generations, the amounts
      of local search and weight learning, and the limit of ten rules are ours.
    table: {file: ../../resources/wine.csv, targets: cultivar, task: classes}
    splits: {folds: 5, repeats: 6}
    baselines: [linear]
    rules:
      - {name: product, label: Confidence × support, kind: fuzzy-selection}
      - {name: confidence, label: Confidence, kind: fuzzy-selection, prescreen: confidence}
      - {name: support, label: Support, kind: fuzzy-selection, prescreen: support}
      # Wine has 800,254 short rules, too many to search, so the control draws 900 at random.
      - {name: unscreened, label: Drawn at random, kind: fuzzy-selection, prescreen: random}
      - {name: local-search, label: With local search, kind: fuzzy-selection, local_search: 2}
      - {name: weight-learning, label: With weight learning, kind: fuzzy-selection, weight_learning: 0.02}
      - {name: ours, label: Ours, kind: fuzzy-rules}
    claims:
      - text: Confidence × support prescreens best, at equal work
        metric: strict_accuracy
        method: product
        expect: higher
        against: [confidence, support]
      - text: Prescreening makes the search find sets that fit the training rows better, at equal work
        metric: front_accuracy
        split: train
        method: product
        expect: higher
        against: [unscreened]
      - text: At most ten short rules classify well (within 5 points of logistic regression, our threshold)
        metric: accuracy
        method: product
        expect: higher
        against: [linear]
        margin: 0.05
      - text: Local search finds sets that fit the training rows better, at equal work
        metric: front_accuracy
        split: train
        method: local-search
        expect: higher
        against: [product]
      - text: Weight learning finds sets that fit the training rows better, at equal work
        metric: front_accuracy
        split: train
        method: weight-learning
        expect: higher
        against: [product]
    figures:
      - {chart: fuzzy-partitions}
      - {chart: fuzzy-accuracy}
      - {chart: fuzzy-criteria}
      - {chart: fuzzy-extensions}
      - {chart: fuzzy-grid}

  - name: ishibuchi-iris
    extends: ishibuchi-wine
    title: Fuzzy rule selection on iris
    table: {file: ../../resources/iris.csv, targets: species}
    rules:
      - {name: product}
      - {name: confidence}
      - {name: support}
      # Iris has 12,208 short rules, so the control searches them all.
      - {name: unscreened, label: No prescreening, candidates: 30000}
      - {name: local-search}
      - {name: weight-learning}
      - {name: ours}

  - name: ishibuchi-pima
    extends: ishibuchi-wine
    title: Fuzzy rule selection on pima
    table: {file: ../../resources/pima.csv, targets: diabetes}
