# Abbass: memetic Pareto artificial neural networks (MPANN).
studies:
  - name: abbass-australian
    paper: abbass
    title: MPANN on Australian credit
    caveat: >-
      The paper's settings and test errors are recalled, not checked against it. The generations,
      the crossover and mutation rates, the batches and the choice on validation rows are ours.
    table: {file: ../../resources/australian.csv, targets: approved}
    splits: {folds: 10, repeats: 3}
    baselines: [guess, linear]
    structure:
      - name: mpann
        label: MPANN
        kind: mpann
        activation: sigmoid
        output_activation: sigmoid
        search: {population: 25, generations: 6, entry: dominating}
        # The paper's rate of 0.03 for each row, summed over batches of 16.
        train: {optimiser: descent, epochs: 5, rate: 0.48, batch: 16}
        tolerance: 0
    claims:
      # Each margin is the standard error of the paper's own mean: 0.045 / √10, and 0.062 / √12.
      - &reported
        text: MPANN's test error on Australian credit is no worse than the reported 0.136 (+ 0.014)
        metric: error
        method: mpann
        expect: lower
        threshold: 0.136
        margin: 0.014
    figures: [{chart: mpann-front}, {chart: comparison}]

  - name: abbass-pima
    extends: abbass-australian
    title: MPANN on Pima diabetes
    table: {file: ../../resources/pima.csv, targets: diabetes}
    splits: {folds: 12, repeats: 3}
    claims:
      - <<: *reported
        text: MPANN's test error on Pima diabetes is no worse than the reported 0.251 (+ 0.018)
        threshold: 0.251
        margin: 0.018

  - name: abbass-yacht
    paper: abbass
    title: The smallest network that is good enough for a regression
    caveat: The paper treats only classes. This table and these settings are ours.
    table: {file: ../../resources/yacht.csv, targets: resistance}
    splits: {folds: 3, repeats: 3}
    baselines: [guess, linear, forest]
    structure:
      - {name: mpann, label: MPANN, kind: mpann, search: {population: 15, generations: 5}}
    figures: [{chart: mpann-front}, {chart: comparison}]
