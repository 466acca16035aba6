"""Crisp class rules and fuzzy rule sets."""
