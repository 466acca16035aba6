"""A file becomes a DataFrame."""
