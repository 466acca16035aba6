"""The evotab command."""
