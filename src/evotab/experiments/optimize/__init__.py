"""`evotab optimize`: find the inputs that best meet the user's objectives and constraints."""
