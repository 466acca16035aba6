"""Fitting the default clustering's two scorers, on generated tables with known clusters."""
