"""What the methods share. These work on arrays of points, and never see a table."""
