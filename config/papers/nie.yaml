# Nie and Cai: a network against logistic regression, on two classes.
studies:
  - name: nie-moons
    paper: nie
    title: A network against logistic regression
    caveat: >-
      The paper's data are not public: the two moons of the tutorial that it matches are a
      stand-in. The rate and the penalty are the tutorial's; the epochs, the splits and the
      standardised inputs are ours.
    table: {generate: moons}
    splits: {folds: 5, repeats: 6}
    baselines: [linear]
    networks:
      # The tutorial's step of 0.01 on the loss summed over 160 rows is 1.6 on their mean.
      - &network
        name: logistic
        label: Logistic regression
        hidden: []
        train: {optimiser: descent, rate: 1.6, penalty: 0.01, epochs: 5000, stopping: none}
      - {<<: *network, name: units-1, label: 1 hidden unit, hidden: 1}
      - {<<: *network, name: units-2, label: 2 hidden units, hidden: 2}
      - {<<: *network, name: units-3, label: 3 hidden units, hidden: 3}
      - {<<: *network, name: units-4, label: 4 hidden units, hidden: 4}
      - {<<: *network, name: units-5, label: 5 hidden units, hidden: 5}
      - {<<: *network, name: units-20, label: 20 hidden units, hidden: 20}
      - {<<: *network, name: units-50, label: 50 hidden units, hidden: 50}
    claims:
      - text: The network beats logistic regression
        metric: accuracy
        method: units-3
        expect: higher
        against: [logistic, linear]
      - text: "Fifty units overfit: they classify the test rows worse than three"
        metric: accuracy
        method: units-50
        expect: lower
        against: [units-3]
      - text: Fifty units fit the training rows more closely than three (this alone is not overfitting)
        metric: log_loss
        split: train
        method: units-50
        expect: lower
        against: [units-3]
    figures:
      - {chart: network-units-5, number: 3, note: The size is ours.}
      - {chart: network-units-2, number: 5, note: The size is ours.}
      - {chart: network-units-3, number: 7}
      - {chart: regions-units-3, number: 8}
      - {chart: regions-logistic, number: 9}
      - {chart: regions, note: The paper says 50 "layers" and means units.}
      - {chart: comparison}

  - name: nie-descent
    paper: nie
    title: Batch, mini-batch and stochastic descent
    caveat: >-
      The two moons are a stand-in. The rate of 0.1, the batch of 16 and the loss goal of 0.15
      are ours. A run that never reaches the goal counts its limit of 5,000 epochs.
    table: {generate: moons}
    splits: {folds: 5, repeats: 6}
    networks:
      - &batch
        name: batch
        label: Batch
        hidden: 3
        path_steps: 150
        train: &descent {optimiser: descent, rate: 0.1, epochs: 5000, goal: 0.15, stopping: none}
      - {<<: *batch, name: mini-batch, label: Mini-batch, train: {<<: *descent, batch: 16}}
      - {<<: *batch, name: stochastic, label: Stochastic, train: {<<: *descent, batch: 1}}
      # Batch descent works at a far higher rate, so the claim is also tested against that.
      - name: batch-fast
        label: Batch, at the tutorial's rate
        hidden: 3
        train: {<<: *descent, rate: 1.6}
    claims:
      - &fewer-passes
        text: Mini-batches reach a low loss in fewer passes than batch descent at the same rate
        metric: epochs
        split: train
        method: mini-batch
        expect: lower
        against: [batch]
      - <<: *fewer-passes
        text: Mini-batches reach a low loss in fewer passes than batch descent at 16 times the rate
        against: [batch-fast]
    figures:
      - {chart: descent-paths, number: 4}
      - {chart: mean-loss}
