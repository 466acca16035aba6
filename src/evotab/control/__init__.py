"""A simulated plant and its controllers."""
