"""What the report shows of a study, one subject a file."""

# In the order of the page.
SECTIONS = (
    "data",
    "scores",
    "evolution",
    "predictions",
    "sweep",
)
