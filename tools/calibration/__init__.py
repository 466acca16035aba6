"""Fitting the default clustering's two judges, on generated tables with known clusters."""
