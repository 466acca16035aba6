"""Islands: groups of points that an empty gap parts from all others."""

import numpy as np

from evotab.clustering.algorithms.neighbours import Graph
from evotab.clustering.algorithms.partitions import renumber
from evotab.clustering.algorithms.union_find import components

FEWEST_MEMBERS = 10
# In radii that hold that many points. Along a line, chance makes one link in a million so long.
GAP = 2


def islands(graph: Graph) -> np.ndarray:
    """(points,) the partition that cuts the tree's links that are a gap to both their ends."""
    radii = graph.distances[:, : FEWEST_MEMBERS - 1].max(axis=1)
    kept = np.flatnonzero(graph.length <= GAP * np.maximum(radii, radii[graph.parent]))
    return renumber(components(len(graph), kept, graph.parent[kept]))
