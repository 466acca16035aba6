"""The default model: many small trained networks and a few wide ones, blended."""
