"""Ties are exact dependencies between inputs. They are detected, and become constraints."""
