"""`evotab optimize`: from goals and limits, as typed, to the settings to try next."""
