"""Sets of weighted fuzzy rules, which trade accuracy against size."""
