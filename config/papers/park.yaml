# Park, Nam and Park: a neural controller for a non-minimum-phase plant.
studies:
  - name: park-controller
    paper: park
    title: A neural controller for a non-minimum-phase plant
    caveat: >-
      The survey only cites this paper. The plant, the network, all settings and the wording of the
      claims are ours.
    control:
      plant: {numerator: [-1, 1], denominator: [1, 3, 2]}
      runs: 5
    claims:
      - &better
        text: >-
          A neural controller trades undershoot against settling time better than a PID controller,
          at equal work
        metric: hypervolume
        split: train
        method: neural
        expect: higher
        against: [pid]
      - <<: *better
        text: >-
          A neural controller also beats a PID controller on new steps, of heights between those
          that both were tuned for, at equal work
        split: test
    figures: [{chart: controller-fronts}, {chart: step-responses}]
