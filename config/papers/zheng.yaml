# Zheng's survey of multi-objective optimisation in machine learning: its own claims.
studies:
  - name: zheng-treatments
    paper: zheng
    title: Pareto, scalarised and lexicographic treatment of several objectives
    caveat: The survey has no experiment of its own. The problems and all settings are ours.
    objectives:
      problems: [zdt1, zdt2, zdt3, dtlz2]
      runs: 6
    claims:
      - &better
        text: The Pareto approach gives a better set of solutions than weighted sums, at equal work
        metric: hypervolume
        split: all
        method: pareto
        expect: higher
        against: [scalarised]
      - <<: *better
        text: Pareto solutions lie closer to the true front than weighted sums', at equal work
        metric: distance_to_front
        expect: lower
      - &spread
        <<: *better
        text: Pareto solutions are better spread than weighted sums', at equal work
        metric: largest_gap
        expect: lower
      - <<: *better
        text: The Pareto approach gives a better set than a lexicographic one, at equal work
        against: [lexicographic]
      - <<: *spread
        text: Pareto solutions are better spread than lexicographic ones, at equal work
        against: [lexicographic]
    figures: [{chart: treatments}]
