"""One file for each Snakemake rule, with the rule's name."""
