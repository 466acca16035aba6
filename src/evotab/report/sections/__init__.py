"""What the report shows of a study, one subject a file."""
