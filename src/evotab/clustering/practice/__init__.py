"""Generated tables with known clusters, on which the choice from the front is learned."""
