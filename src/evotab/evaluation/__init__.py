"""Records, metrics, claims and the regression check."""
