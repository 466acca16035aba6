"""The searches behind `minimise`: a file for each `kind`, with a function named `search`."""
