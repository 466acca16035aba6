import sys

from evotab.pipeline.stages import FIGURES, REPORT


rule report:
    """Every study on one page, with a copy for sharing, metrics.csv and claims.csv."""
    input:
        pipeline.of_job("report", pipeline.sources),
    output:
        "results/report/record.json",
        "results/report.html",
        "results/report-without-rows.html",
        "results/metrics.csv",
        "results/claims.csv",
    log:
        "results/report/stage.log",
    threads: 1
    resources:
        mem_mb=REPORT.memory_mb,
        runtime=REPORT.minutes,
    run:
        pipeline.run(log[0])


# The same for the studies of one paper.
use rule report as paper_report with:
    output:
        "results/{study}/report/record.json",
    log:
        "results/{study}/report/stage.log",
    wildcard_constraints:
        study=r"papers/[^/]+",


rule figure:
    """One figure alone, in every format."""
    input:
        pipeline.of_job("figures", pipeline.sources_and_order),
    output:
        "results/{study}/figures/{figure,[a-z0-9._-]+}.png",
    log:
        "results/{study}/figures/{figure}.log",
    threads: 1
    resources:
        mem_mb=FIGURES.memory_mb,
        runtime=FIGURES.minutes,
    shell:
        "{sys.executable:q} -P -X utf8 -m evotab.stages.figure {output:q} > {log:q} 2>&1"
