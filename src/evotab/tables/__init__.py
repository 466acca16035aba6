"""Reading a file, column roles, splits, encoding and generated data."""
