"""Searches over the size and shape of a network, which train inside themselves."""
