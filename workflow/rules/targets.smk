from evotab.pipeline.stages import STAGES


# `snakemake xun`: that paper's studies, and a report of them in results/papers/xun/.
for paper in pipeline.papers:

    rule:
        name:
            paper
        localrule: True
        input:
            f"results/papers/{paper}/report/record.json",


# `snakemake all_rules`: that stage of every study.
for stage in (*STAGES, "figures"):

    rule:
        name:
            f"all_{stage}"
        localrule: True
        input:
            pipeline.records(stage),
