"""The default clustering. `fit.py` calls the steps in order."""
