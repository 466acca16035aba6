"""A saved model and its uses: predict, explain, optimize."""
