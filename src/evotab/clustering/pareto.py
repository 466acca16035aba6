"""The default clustering: gather partitions, repair them, and rank the front by a learned score."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from evotab.clustering.assigner import Assigner
from evotab.clustering.candidates import gather
from evotab.clustering.evidence import weigh
from evotab.clustering.features import select_features
from evotab.clustering.found import Found
from evotab.clustering.judges import stored_judge
from evotab.clustering.neighbours import Graph
from evotab.clustering.repair import judge_and_repair
from evotab.clustering.sample import Sample
from evotab.clustering.screening import are_dice, telling_columns
from evotab.clustering.settings import ParetoSearch
from evotab.search.pareto import dominates

FEWEST_POINTS = 4
# With this share of the columns looking like noise, the search is repeated without them.
HARMFUL_NOISE = 0.25
# A difference between two scores that is more than their usual error.
CLEARLY = 0.1


def pareto_clusters(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> Found:
    """frame: like `Dataset.inputs`."""
    if settings.features:
        selection = select_features(frame, settings.features, rng).selection
        assert selection is not None
        plain = settings.model_copy(update={"features": None})
        return replace(pareto_clusters(frame[selection.columns], plain, rng), selection=selection)
    found = _search(frame, settings, rng)
    used = frame[list(dict.fromkeys(found.assigner.space.sources))]
    telling = telling_columns(used, rng)
    if telling and len(telling) <= (1 - HARMFUL_NOISE) * used.shape[1]:
        quiet = _search(frame[telling], settings, rng)
        return quiet if _shows_more(quiet, found) else found
    return found


def _shows_more(quiet: Found, found: Found) -> bool:
    """Noise blurs clusters into fewer and less certain ones. So does losing a column that told."""
    (clusters, score), (rival_clusters, rival_score) = (
        one.front.loc[0, ["clusters", "score"]] for one in (quiet, found)
    )
    if len(quiet.front) == 1:
        # Only a few kinds of row were left, and those would always pass for clusters.
        return False
    if rival_clusters == 1 or clusters == 1:
        return clusters > 1
    return score > rival_score + (-CLEARLY if clusters > rival_clusters else CLEARLY)


def _search(frame: pd.DataFrame, settings: ParetoSearch, rng: Generator) -> Found:
    sample = Sample.of(frame, settings.max_rows, rng)
    if sample.piled or len(sample.points) < FEWEST_POINTS:
        # A few piles of equal rows are the clusters. A few single rows are one.
        apart = sample.piled and 1 < len(sample.points) <= settings.max_clusters
        used = list(dict.fromkeys(sample.space.sources))
        return _without_search(sample, apart and not are_dice(frame[used]))
    pool = gather(Graph.of(sample.points), settings.max_clusters, settings.pesa2, rng)
    evidence = weigh(pool, judge_and_repair(pool, stored_judge("boundary")))
    scores = stored_judge("partition")(evidence.measures)
    # Of partitions that score alike, the safest is the one that agrees with the other good ones.
    votes = np.exp((scores - scores.max()) / CLEARLY)
    scores = (2 * scores + evidence.agreement @ votes / votes.sum()) / 3
    order = np.argsort(-scores, kind="stable")
    assigner = sample.assigner([pool.partitions[row] for row in order])
    # Partitions of the blurred points can coincide on the rows themselves.
    distinct = np.flatnonzero(~pd.Series(map(bytes, assigner.partitions)).duplicated())
    rows = order[distinct]
    return _found(assigner.keeping(distinct.tolist()), evidence.objectives[rows], scores[rows])


def _found(assigner: Assigner, objectives: np.ndarray, scores: np.ndarray) -> Found:
    """Dominated partitions stay on offer: with long or overlapping clusters, the best often is."""
    front = pd.DataFrame(objectives, columns=["variance", "connectivity"])
    front.insert(0, "clusters", assigner.clusters)
    front["dominated"] = dominates(objectives[:, None], objectives).any(axis=0)
    return Found(assigner, front.assign(score=scores))


def _without_search(sample: Sample, apart: bool) -> Found:
    """Each point is a cluster of its own, or all are one."""
    assigner = sample.assigner([np.arange(len(sample.points)) * apart])
    variance = 0.0 if apart else sample.points.var(axis=0).sum()
    return _found(assigner, np.array([[variance, 0.0]]), np.ones(1))
