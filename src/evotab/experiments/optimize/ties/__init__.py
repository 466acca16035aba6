"""Inputs that depend on each other in every row: finding them, and keeping them so."""
