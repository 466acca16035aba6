# Kim, Street and Menczer: evolutionary model selection in unsupervised learning.
studies:
  - name: kim-features
    paper: kim
    title: Choosing the features and the number of clusters together
    caveat: >-
      The data's recipe and ELSA's settings are recalled, not checked against the paper. The scaling
      of the objectives, the choice from the front and the refinement are ours.
    table: {generate: kim}
    clusters:
      - &elsa
        name: elsa
        label: ELSA
        kind: features
        refine: false
        runs: 3
        relevant: &real [real1, real2, real3, real4, real5, real6, real7, real8, real9, real10]
      - {<<: *elsa, name: nsga2, label: NSGA-II, search: nsga2}
      - {<<: *elsa, name: refined, label: "ELSA, refined", refine: true}
      - {name: filter, label: "R² filter, given k", kind: filter, runs: 3, relevant: *real}
    claims:
      - text: ELSA recovers the number of clusters
        metric: clusters
        split: all
        method: elsa
        expect: equal
        threshold: 5
        margin: 0.5
      - text: ELSA recovers the real features (F1 of 0.9, our threshold)
        metric: feature_f1
        split: all
        method: elsa
        expect: higher
        threshold: 0.9
      - text: "Our weaker test, not the paper's claim: 90% of the features that ELSA selects are real"
        metric: feature_precision
        split: all
        method: elsa
        expect: higher
        threshold: 0.9
    figures:
      - {chart: feature-fronts-elsa}
      - {chart: feature-usage-elsa}
      - {chart: feature-fronts-nsga2}
      - {chart: feature-usage-refined}
