# Xun, Wang and Zhang: an improved PSO-BP classifier.
studies:
  - name: xun-iris
    paper: xun
    title: An improved particle swarm against back-propagation
    caveat: >-
      The paper's text gives no values. The 4-10-3 network, the swarm's size and bounds, ζ, the ranges
      of ω, c₁ and c₂, the error goal, and BP's rate and epochs are ours. Equal work is an equal
      budget: a run that reaches the goal or stops early spends less.
    table: {file: ../../resources/iris.csv, targets: species}
    splits: {folds: 5, repeats: 6}
    baselines: [linear, forest]
    networks:
      - name: bp
        label: BP
        loss: mse
        train: &bp {optimiser: adaptive, rate: 0.5, epochs: 200, goal: 0.001, stopping: none}
      - &swarm
        name: pso-standard
        label: Standard PSO
        loss: mse
        bound: 3
        search: &standard {kind: pso, population: 50, generations: 100, goal: 0.001}
        train: null
        equal_work: false
      - <<: *swarm
        name: pso-chaotic
        label: Chaotic start only
        search: {<<: *standard, chaotic_start: true}
      - <<: *swarm
        name: pso-inertia
        label: Falling inertia only
        search: {<<: *standard, falling_inertia: true}
      - <<: *swarm
        name: pso-pulls
        label: Moving pulls only
        search: {<<: *standard, moving_pulls: true}
      - <<: *swarm
        name: pso-no-chaos
        label: Inertia and pulls only
        search: {<<: *standard, falling_inertia: true, moving_pulls: true}
      - &improved
        <<: *swarm
        name: pso
        label: Improved PSO
        search: {<<: *standard, chaotic_start: true, falling_inertia: true, moving_pulls: true}
        equal_work: true
      - {<<: *improved, name: pso-bp, label: PSO-BP, train: *bp}
    claims:
      - &better
        text: PSO-BP classifies better than BP
        metric: accuracy
        method: pso-bp
        expect: higher
        against: [bp]
      - <<: *better
        text: PSO-BP classifies better than BP at equal work
        against: [pso-bp-equal-work]
      - {<<: *better, text: The best particle alone classifies better than BP, method: pso}
      - <<: *better
        text: The best particle alone classifies better than BP at equal work
        method: pso
        against: [pso-equal-work]
      - <<: *better
        text: The improved PSO classifies better than the standard one, at equal work
        method: pso
        against: [pso-standard]
      - &fitter
        text: The improved PSO reaches a lower error than the standard one, at equal work
        metric: fitness
        split: train
        method: pso
        expect: lower
        against: [pso-standard]
      - <<: *better
        text: The chaotic start helps the swarm to classify, at equal work
        method: pso
        against: [pso-no-chaos]
      - <<: *fitter
        text: The chaotic start helps the swarm to reach a lower error, at equal work
        against: [pso-no-chaos]
    figures:
      - {chart: test-rows-pso-bp, number: 1}
      - {chart: test-rows-bp, number: 2}
      - {chart: convergence}
      - {chart: ablation}
      - {chart: comparison}

  - name: xun-zeta
    extends: xun-iris
    title: The peak of the Kent map
    baselines: []
    networks: [{name: pso, equal_work: false}]
    sweep: {setting: networks.pso.search.zeta, values: [0.3, 0.7, 0.9]}
    figures: [{chart: sweep}]
