"""Islands: groups of points that an empty gap separates from all other points."""

import numpy as np

from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import renumber
from evotab.clustering.algorithms.union_find import components

FEWEST_MEMBERS = 10
# In radii of FEWEST_MEMBERS points. For uniform points on a line, 1 link in a million is so long.
GAP = 2


def islands(graph: Graph) -> np.ndarray:
    """(points,) labels after cutting each tree link that is longer than GAP at both ends."""
    radii = graph.distances[:, : FEWEST_MEMBERS - 1].max(axis=1)
    kept = np.flatnonzero(graph.length <= GAP * np.maximum(radii, radii[graph.parent]))
    return renumber(components(len(graph), kept, graph.parent[kept]))
