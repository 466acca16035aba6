"""A saved model and its uses: predicting and explaining."""
