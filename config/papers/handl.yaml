# Handl and Knowles: multi-objective clustering with automatic k-determination (MOCK).
studies:
  - name: handl-square1
    paper: handl
    title: MOCK on four round clusters
    caveat: >-
      The data are generated to the paper's kinds; its own files have no licence. The starting
      solutions and the mutation rate are recalled, and the limit of 25 clusters is ours.
    table: {generate: square1}
    clusters:
      - {name: mock, label: MOCK, kind: mock, standardise: false, runs: 3}
      - {name: kmeans, label: k-means, kind: kmeans, standardise: false, runs: 3}
      - {name: average-link, label: Average link, kind: average-link, standardise: false, runs: 3}
      - {name: single-link, label: Single link, kind: single-link, standardise: false, runs: 3}
      - {name: default, label: The default clustering, kind: pareto, resamples: 0, runs: 3}
    claims:
      # The paper's claim is about all shapes together. Each rival suits one shape and is told the
      # number of clusters, so MOCK must only match it on one shape, but must win on mixed shapes.
      - &level
        text: >-
          Our weaker test, not the paper's claim: on one shape, MOCK is within 0.05 of the best
          single-objective method, which is told the number of clusters
        metric: ari
        split: all
        method: mock
        expect: higher
        against: &rivals [kmeans, average-link, single-link]
        margin: 0.05
      - &number
        text: MOCK finds the right number of clusters
        metric: clusters
        split: all
        method: mock
        expect: equal
        threshold: 4
        margin: 0.5
    figures: [{chart: mock-front}, {chart: mock-scores}, {chart: cluster-partitions}]

  - name: handl-square4
    extends: handl-square1
    title: MOCK on four overlapping clusters
    table: {generate: square4}
    claims:
      - *level
      - *number

  - name: handl-sizes5
    extends: handl-square1
    title: MOCK on one large and three small clusters
    table: {generate: sizes5}
    claims:
      - *level
      - *number

  - name: handl-long1
    extends: handl-square1
    title: MOCK on two long clusters
    table: {generate: long1}
    claims:
      - *level
      - {<<: *number, threshold: 2}

  - name: handl-spiral
    extends: handl-square1
    title: MOCK on two spirals
    table: {generate: spiral}
    claims:
      - *level
      - {<<: *number, threshold: 2}

  - name: handl-longsquare
    extends: handl-square1
    title: MOCK on long and round clusters
    table: {generate: longsquare}
    claims:
      - &better
        text: MOCK finds a better partition of mixed shapes than every single-objective method
        metric: ari
        split: all
        method: mock
        expect: higher
        against: *rivals
      - {<<: *number, threshold: 6}

  - name: handl-spiralsquare
    extends: handl-square1
    title: MOCK on spirals and round clusters
    table: {generate: spiralsquare}
    claims:
      - *better
      - {<<: *number, threshold: 6}
