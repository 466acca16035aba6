# snakemake --profile workflow/profiles/slurm; docs/clusters-and-tracking.md has the set-up.
# Threads, memory and time come from the rules.
executor: slurm
jobs: 50
# The most threads that one job on a large table asks for.
cores: 8
keep-going: true
# A shared file system can be slow to show another node's files.
latency-wait: 60
# Unlike sacct, this needs no accounting database.
slurm-status-command: squeue
