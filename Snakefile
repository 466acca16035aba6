include: "workflow/rules/common.smk"


rule all:
    input:
        "results/report.html",


include: "workflow/rules/prepare.smk"
include: "workflow/rules/networks.smk"
include: "workflow/rules/rules.smk"
include: "workflow/rules/clusters.smk"
include: "workflow/rules/survey.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/any_stage.smk"
include: "workflow/rules/targets.smk"
