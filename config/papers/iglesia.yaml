# De la Iglesia, Philpott, Bagnall and Rayward-Smith (2003), as Zheng's survey reports it:
# class rules by NSGA-II, against a GA on a weighted sum.
studies:
  # A case small enough to try every rule, so that the claims are tested against the true front.
  - name: iglesia-pima
    paper: iglesia
    title: Class rules against the true front, on pima
    caveat: >-
      The tables, the budgets and the values of λ are ours. To make every rule countable, a rule
      has at most three conditions, on at most nine thresholds an input. The GA gives one rule
      for each of ten values of λ, so its spread is that of ten rules at most. NSGA-II returns
      only undominated rules, so the first claim tests the GA alone.
    table: {file: ../../resources/pima.csv, targets: diabetes}
    splits: {folds: 5, repeats: 6}
    baselines: []
    rules:
      - {name: nsga2, label: NSGA-II, kind: nsga2-rules, cuts: 9, categories: 5, target_class: tested_positive}
      - {name: ga, label: GA, kind: ga-rules, cuts: 9, categories: 5, target_class: tested_positive}
      - {name: all-rules, label: True front, kind: all-rules, cuts: 9, categories: 5, target_class: tested_positive}
    claims:
      - text: The GA's rules dominate one another, and NSGA-II's don't, at equal work
        metric: dominated_share
        split: train
        method: ga
        expect: higher
        against: [nsga2]
      - text: NSGA-II finds the global optimum (for at least 90% of the values of λ, our threshold)
        metric: optima_found
        split: train
        method: nsga2
        expect: higher
        threshold: 0.9
      - text: The GA misses the global optimum more often than NSGA-II, at equal work
        metric: optima_found
        split: train
        method: ga
        expect: lower
        against: [nsga2]
      - text: NSGA-II's rules are spread more evenly than the GA's, at equal work
        metric: spacing
        split: train
        method: nsga2
        expect: lower
        against: [ga]
    figures:
      - {chart: rule-front}
      - {chart: rule-hypervolume}
      - {chart: rule-front-held-out}

  - name: iglesia-wisconsin
    extends: iglesia-pima
    title: Class rules against the true front, on wisconsin
    table: {file: ../../resources/wisconsin.csv, targets: diagnosis}
    rules:
      - {name: nsga2, target_class: malignant}
      - {name: ga, target_class: malignant}
      - {name: all-rules, target_class: malignant}

  - name: iglesia-german
    extends: iglesia-pima
    title: Class rules against the true front, on German credit, which has text inputs
    table: {file: ../../resources/german.csv, targets: risk}
    rules:
      - {name: nsga2, target_class: bad}
      - {name: ga, target_class: bad}
      - {name: all-rules, target_class: bad}

  # The paper's own search space, beside our search with and without a cap on length.
  - name: iglesia-pima-long
    paper: iglesia
    title: Class rules of any length, on pima
    caveat: Ten bits a limit is recalled. The table, the budgets and the values of λ are ours.
    table: {file: ../../resources/pima.csv, targets: diabetes}
    splits: {folds: 5, repeats: 6}
    baselines: []
    rules:
      - {name: nsga2, label: NSGA-II, kind: nsga2-rules, max_conditions: null, target_class: tested_positive}
      - {name: ga, label: GA, kind: ga-rules, max_conditions: null, target_class: tested_positive}
      - {name: ours-long, label: "Ours, any length", kind: class-rules, max_conditions: null, target_class: tested_positive}
      - {name: ours, label: "Ours, three conditions", kind: class-rules, target_class: tested_positive}
    claims:
      - text: With rules of any length, the GA's rules dominate one another, at equal work
        metric: dominated_share
        split: train
        method: ga
        expect: higher
        against: [nsga2]
      - text: >-
          Our own test, not the paper's claim: with rules of any length, NSGA-II's front has a larger
          hypervolume than the GA's on held-out rows, at equal work
        metric: hypervolume
        method: nsga2
        expect: higher
        against: [ga]
    figures:
      - {chart: rule-front}
      - {chart: rule-hypervolume}
      - {chart: rule-front-held-out}
