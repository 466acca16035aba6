rule figures:
    """Draw a study's figures and write its tables. The record lists them."""
    input:
        records=records("figures"),
    output:
        record=update("results/{study}/figures/record.json"),
    log:
        "results/{study}/figures/stage.log",
    threads: drawing_processes
    resources:
        mem_mb=memory(2000),
        runtime=20,
    run:
        runner.run_in_processes(log[0], threads)


rule figure:
    """Draw one figure again, in every format."""
    input:
        record=figures_record,
    output:
        png=update("results/{study}/figures/{figure,[a-z0-9._-]+}.png"),
    log:
        "results/{study}/figures/{figure}.log",
    resources:
        mem_mb=memory(2000),
        runtime=20,
    run:
        runner.run(log[0], figure=wildcards.figure)


rule report:
    """Put every study on one page, and judge the claims."""
    input:
        records=records("report"),
    output:
        page=update("results/report.html"),
        for_sharing=update("results/report-without-rows.html"),
        metrics=update("results/metrics.csv"),
        claims=update("results/claims.csv"),
        record=update("results/report/record.json"),
    log:
        "results/report/stage.log",
    resources:
        mem_mb=2000,
        runtime=10,
    run:
        runner.run(log[0])


# The same for the studies of one paper.
use rule report as paper_report with:
    output:
        page=update("results/{study}/report.html"),
        for_sharing=update("results/{study}/report-without-rows.html"),
        metrics=update("results/{study}/metrics.csv"),
        claims=update("results/{study}/claims.csv"),
        record=update("results/{study}/report/record.json"),
    log:
        "results/{study}/report/stage.log",
    wildcard_constraints:
        study=r"papers/[^/]+",
