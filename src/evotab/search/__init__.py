"""Population searches, one a file, over a batch fitness function."""
