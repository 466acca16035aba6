# One rule for each entry of evotab.pipeline.stages, run by the module of the same name in
# evotab.stages. Settings reach a job through the order file in its folder.
import sys

from evotab.pipeline.stages import FIGURES, STAGES

PYTHON = sys.executable
RUN = "{PYTHON:q} -P -X utf8 -m evotab.stages {output[0]:q}"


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
            parts=pipeline.of_job(stage, lambda job: job.parts),
        shell:
            RUN + " --threads {threads} --parts {resources.parts} > {log:q} 2>&1"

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
        params:
            parts=pipeline.of_job(stage, lambda job: job.parts),
        shell:
            RUN + " --parts {params.parts} --part {wildcards.part} > {log:q} 2>&1"
