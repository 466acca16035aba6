# Li Qiujian: a genetic algorithm and a multi-output network.
studies:
  - name: li-heat-source
    paper: li
    title: GA starting weights for the branched network
    caveat: >-
      Li's data are not public: this is a stand-in, generated from a moving heat source. The paper
      gives no epochs, scaling, loss weights or GA settings, so those are ours.
    table: {generate: heat-source}
    splits: {folds: 5, repeats: 6}
    baselines: [linear, forest]
    networks:
      - &bp
        name: bp
        label: BP
        hidden: [4]
        branches: [4, 8, 6]
        activation: prelu
        output_activation: prelu
        loss_weights: [1, 1, 1]
        spread: 0.05
        train: {optimiser: adam, rate: 0.001, batch: 2, epochs: 200, stopping: checkpoint}
      - &ga-bp
        <<: *bp
        name: ga-bp
        label: GA-BP
        bound: 0.5
        search: {kind: ga, population: 40, generations: 50, crossover: 0.7}
      - <<: *ga-bp
        name: ga-bp-binary
        label: Binary GA-BP
        search: {kind: ga, population: 40, generations: 50, bits: 10, mutation: 0.01}
      - <<: *ga-bp
        name: ga-bp-trained
        label: Trained-fitness GA-BP
        search: {kind: ga, population: 20, generations: 10}
        fitness_epochs: 2
    claims:
      - &lower-error
        text: GA-chosen starting weights give a lower test error than random ones
        metric: rmse
        method: ga-bp
        expect: lower
        against: [bp]
      - &lower-error-at-equal-work
        <<: *lower-error
        text: GA-chosen starting weights give a lower test error than random ones at equal work
        against: [ga-bp-equal-work]
      - <<: *lower-error
        text: Starting weights from a binary GA give a lower test error than random ones
        method: ga-bp-binary
      - <<: *lower-error
        text: Starting weights from a binary GA give a lower test error at equal work
        method: ga-bp-binary
        against: [ga-bp-binary-equal-work]
      - <<: *lower-error
        text: Starting weights chosen by their error after two epochs give a lower test error
        method: ga-bp-trained
      - <<: *lower-error
        text: Starting weights chosen after two epochs give a lower test error at equal work
        method: ga-bp-trained
        against: [ga-bp-trained-equal-work]
    figures:
      - chart: inputs-and-targets
        number: 1
        note: l is in mm, t in s, Tmax and Tavg in °C, and D in mm.
      - {chart: network-bp, number: 2}
      - {chart: loss, number: 3}
      - {chart: convergence, number: 5}
      - {chart: comparison}

  - name: li-second-file
    extends: li-heat-source
    title: The saved network predicts a second file
    save_models: true
    splits: {test_file: ../../resources/heat-source-new.tsv, folds: null, repeats: 5}
    baselines: []
    networks: [{name: ga-bp, equal_work: false}]
    claims: []
    figures:
      - chart: test-rows-ga-bp
        number: 7
        note: They are the rows of the second file. Tmax and Tavg are in °C, and D in mm.

  - name: li-slump
    extends: li-heat-source
    title: The same network on a real table with three targets
    caveat: >-
      The concrete slump table stands in for Li's data, which are not public. The epochs, the
      scaling and the GA's settings are ours.
    table: {file: ../../resources/slump.csv, targets: [slump, flow, strength]}
    networks: [{name: bp}, {name: ga-bp}]
    claims: [*lower-error, *lower-error-at-equal-work]
    figures: [{chart: convergence}, {chart: test-rows-ga-bp}, {chart: comparison}]

  - name: li-concrete
    paper: li
    title: GA-BP as it is usually run, on concrete strength
    caveat: >-
      This table and this recipe are ours: one hidden layer, trained by Levenberg-Marquardt with
      validation stopping, as in MATLAB.
    table: {file: ../../resources/concrete.csv, targets: strength}
    splits: {folds: 5, repeats: 6}
    baselines: [linear, forest, boosting]
    networks:
      - {name: bp, label: BP, hidden_sizes: [2, 4, 7, 10, 14, 20]}
      - {name: ga-bp, label: GA-BP, bound: 0.5, search: {kind: ga}}
    claims: [*lower-error, *lower-error-at-equal-work]
    figures: [{chart: convergence}, {chart: hidden-size-bp}, {chart: parity}, {chart: comparison}]

  - name: li-architecture
    extends: li-heat-source
    title: A GA over the architecture and the optimiser
    caveat: >-
      Li's data are not public: this is a stand-in, generated from a moving heat source. The paper
      gives no choices of layers or optimisers and no GA settings, so those are ours.
    save_models: true
    splits: {folds: 2, repeats: 3}
    baselines: [guess, linear]
    networks: []
    structure:
      - name: ga-architecture
        label: GA over the architecture
        kind: architecture
        activations: [prelu, tanh]
        optimisers: [adam, rmsprop, adagrad, momentum]
    claims: []
    figures: [{chart: ga-architecture-fitness, number: 5}, {chart: comparison}]
