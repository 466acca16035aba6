"""The studies of a run: their schema and how they are read."""
