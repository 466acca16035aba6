"""Rules for one class at a time, which trade confidence against coverage."""
