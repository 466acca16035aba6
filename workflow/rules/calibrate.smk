# `snakemake calibrate`: fit the scores that choose among partitions, on generated tables alone.
# To adopt the result, copy it over src/evotab/clustering/judges.json.
import sys

from evotab.pipeline.versions import code_hash


rule calibrate:
    output:
        "results/calibrate/judges.json",
    log:
        "results/calibrate/stage.log",
    resources:
        mem_mb=4000,
        runtime=60,
    params:
        code=lambda _: code_hash("calibrate"),
    shell:
        "{sys.executable:q} -P -X utf8 -m evotab.stages.calibrate {output:q} > {log:q} 2>&1"
