"""What the report shows of a study, one subject a file."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from evotab.report.blocks import Block, Text
from evotab.report.results import StudyResults

# Each module with its heading, in the order of the page.
SECTIONS = {
    "data": "The data",
    "skill": "Scores",
    "scores": "Scores",
    "evolution": "Did evolution help?",
    "predictions": "Held-out predictions",
    "classes": "Held-out predictions",
    "intervals": "Held-out predictions",
    "model": "What drives the target",
    "quadratic": "The quadratic response surface",
    "networks": "The networks",
    "network_curves": "The networks",
    "network_examples": "The networks",
    "class_rules": "Rules that describe a class",
    "fuzzy_rules": "Fuzzy rule sets",
    "clusters": "The clusters",
    "cluster_methods": "The clustering methods",
    "cluster_features": "Feature selection for clustering",
    "structure": "The size and shape of the network",
    "objectives": "Three ways to treat several objectives",
    "control": "The controllers",
    "sweep": "The sweep",
    "chosen_settings": "Settings",
    "notes": "Notes",
}

# These are slow to import, so a study loads one only if it has that key.
NEEDS = {
    "networks": "networks",
    "network_curves": "networks",
    "network_examples": "networks",
    "fuzzy_rules": "rules",
    "control": "control",
}

# These sections show single rows. The copy for sharing keeps only their texts and SUMMARIES.
BY_ROW = ("predictions", "network_examples", "clusters", "cluster_methods")
SUMMARIES = ("cluster-summary", "cluster-front", "cluster-scores")


def section_blocks(results: StudyResults) -> Iterator[tuple[str, Block]]:
    """Each block of the study, with its section's heading."""
    for module, heading in SECTIONS.items():
        if module not in NEEDS or getattr(results.study, NEEDS[module]):
            for block in import_module(f"{__name__}.{module}").blocks(results):
                is_summary = isinstance(block, Text) or block.name.startswith(SUMMARIES)
                by_row = module in BY_ROW and not is_summary
                yield heading, replace(block, shows_rows=True) if by_row else block
