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
    "class_rules": "Rules that describe a class",
    "fuzzy_rules": "Fuzzy rule sets",
    "clusters": "The clusters",
    "cluster_methods": "The clustering methods",
    "cluster_features": "The columns that hold the clusters",
    "structure": "The size and shape of the network",
    "objectives": "Three ways to treat several objectives",
    "control": "The controllers",
    "sweep": "The sweep",
    "notes": "Notes",
}
