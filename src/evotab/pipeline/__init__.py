"""From studies to Snakemake jobs, and running those."""
