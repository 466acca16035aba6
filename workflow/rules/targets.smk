# `snakemake all_rules`: that stage of every study.
for stage in (*STAGES, "figures"):

    rule:
        name:
            f"all_{stage}"
        input:
            [f"results/{name}/record.json" for name, spec in runner.plan.items() if spec.stage == stage],


# `snakemake xun`: that paper's studies, and a report of them in results/papers/xun/.
for paper in runner.config.papers:
    if paper in [one.name for one in workflow.rules]:
        sys.exit(f"Error: `paper: {paper}` is the name of a rule. Give the paper another.")

    rule:
        name:
            paper
        input:
            f"results/papers/{paper}/report.html",
