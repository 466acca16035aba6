# Snakemake reads these flags by itself, since they lie beside the Snakefile.

# A rule only hands its job to a worker, which needs no Snakemake process of its own.
force-use-threads: true
scheduler: greedy
# The workflow holds a lock of its own, which a killed run does not leave behind.
nolock: true
rerun-incomplete: true
# Without `input`, so that a table which has only moved trains nothing again.
rerun-triggers: [mtime, params, code, software-env]
