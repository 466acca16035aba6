# One rule for each entry of evotab.pipeline.stages, run by the module of the same name in
# evotab.stages. Settings reach a job through the order file in its folder.
from evotab.pipeline.stages import FIGURES, STAGES


wildcard_constraints:
    study=r"[a-z0-9][a-z0-9._-]*",
    part=r"\d+",


for stage, needs in (STAGES | {"figures": FIGURES}).items():
    folder = "results/{study}/" + stage

    rule:
        name:
            stage
        input:
            pipeline.of_job(stage, pipeline.sources_and_parts),
        output:
            folder + "/record.json",
        log:
            folder + "/stage.log",
        priority: needs.priority
        threads: pipeline.of_job(stage, lambda job: job.threads(workflow.cores, pipeline.plan))
        resources:
            mem_mb=pipeline.of_job(stage, lambda job: job.memory_mb()),
            runtime=needs.minutes,
        run:
            pipeline.run(log[0], threads)

    # A study with `jobs: N` deals its splits over N of these, and the rule above gathers them.
    rule:
        name:
            stage + "_part"
        input:
            pipeline.of_job(stage, pipeline.sources),
        output:
            temp(folder + "/.part-{part}"),
        log:
            folder + "/part-{part}.log",
        priority: needs.priority
        threads: 1
        resources:
            mem_mb=pipeline.of_job(stage, lambda job: job.memory_mb()),
            runtime=needs.minutes,
        run:
            pipeline.run(log[0], part=int(wildcards.part))
