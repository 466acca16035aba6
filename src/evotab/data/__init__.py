"""A DataFrame becomes a dataset: roles, replicates, splits and encoding."""
