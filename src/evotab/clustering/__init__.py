"""Multi-objective clustering."""
