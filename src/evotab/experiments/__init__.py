"""Choosing the inputs of the next experiments."""
