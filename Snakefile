from evotab.pipeline.workflow import Pipeline

pipeline = Pipeline(workflow)


rule all:
    localrule: True
    input:
        "results/report/record.json",


include: "workflow/rules/stages.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/targets.smk"


onstart:
    pipeline.start()


onsuccess:
    pipeline.finish()


onerror:
    pipeline.finish()
