"""What the report shows of a study, one subject a file."""

# Each module with its heading, in the order of the page.
SECTIONS = {
    "data": "The data",
    "scores": "Scores",
    "evolution": "Did evolution help?",
    "predictions": "Held-out predictions",
    "classes": "Held-out predictions",
    "model": "What drives the target",
    "quadratic": "The quadratic response surface",
    "networks": "The networks",
    "network_curves": "The networks",
    "network_examples": "The networks",
    "sweep": "The sweep",
}
