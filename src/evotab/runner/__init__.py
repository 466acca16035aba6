"""The engine: what Snakemake lacks, which is fingerprints and warm workers."""
