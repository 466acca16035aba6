"""Whole searches for the weights of a 4-10-3 network on 120 rows of Iris, beside the peers'."""

import measure  # isort: skip

import contextlib
import logging
import tempfile
from functools import partial

import numpy as np
import pandas as pd
import pygad

from evotab import NetworkClassifier
from evotab.networks import kernel
from evotab.networks.description import Network
from evotab.networks.records import Rows
from evotab.search.minimise import minimise
from evotab.search.settings import GA, PSO

POPULATION, GENERATIONS = 50, 100
EVALUATIONS = POPULATION * GENERATIONS
SEEDS = range(10)
NETWORK = Network(4, (10, 3), ("tanh", "softmax"), loss="cross-entropy")
BOUND = np.ones(NETWORK.size, dtype=np.float32)

iris = pd.read_csv(measure.RESOURCES / "iris.csv").sample(120, random_state=0)
RAW, LABELS = iris.iloc[:, :-1].to_numpy(), pd.factorize(iris.iloc[:, -1])[0]
X = ((RAW - RAW.mean(axis=0)) / RAW.std(axis=0)).astype(np.float32)
ONE_HOT = np.eye(3, dtype=np.float32)[LABELS]


def numpy_loss(weights):
    """One network's cross-entropy, as the peers' tutorials write it."""
    hidden = np.tanh(X @ weights[:40].reshape(10, 4).T + weights[40:50])
    scores = np.exp(hidden @ weights[50:80].reshape(3, 10).T + weights[80:])
    return -np.log(scores[np.arange(len(X)), LABELS] / scores.sum(axis=1)).mean()


def batched_losses(weights, inputs=X.T.copy(), wanted=ONE_HOT.T.ravel() / len(X)):  # noqa: B008
    """A whole swarm's, in float32 and with rows last, which is NumPy's fastest layout."""
    hidden = weights[:, :40].reshape(-1, 10, 4) @ inputs
    hidden += weights[:, 40:50, None]
    logits = weights[:, 50:80].reshape(-1, 3, 10) @ np.tanh(hidden, out=hidden)
    logits += weights[:, 80:, None]
    hits = logits.reshape(len(weights), -1) @ wanted
    return np.log(np.exp(logits).sum(axis=1)).mean(axis=1) - hits


def numpy_pso():
    rng = np.random.default_rng(0)
    places = rng.random((POPULATION, NETWORK.size), np.float32) * 2 - 1
    speeds, bests, least = np.zeros_like(places), places.copy(), np.full(POPULATION, np.inf)
    for _ in range(GENERATIONS):
        losses = batched_losses(places)
        better = losses < least
        bests[better], least[better] = places[better], losses[better]
        own, social = 1.494 * rng.random((2, *places.shape), np.float32)
        speeds = 0.729 * speeds + own * (bests - places) + social * (bests[least.argmin()] - places)
        places = (places + speeds.clip(-0.4, 0.4, out=speeds)).clip(-1, 1)
    return least.min()


def pyswarms_pso():
    from pyswarms.single import GlobalBestPSO  # The import writes report.log, so it waits.

    logging.disable()
    options = {"c1": 1.494, "c2": 1.494, "w": 0.729}
    swarm = GlobalBestPSO(POPULATION, NETWORK.size, options, (-BOUND, BOUND))
    return swarm.optimize(
        lambda places: np.array([numpy_loss(one) for one in places]), GENERATIONS, verbose=False
    )[0]


def pygad_ga(seed=0, **options):
    """The least loss among its first EVALUATIONS, and how many it made."""
    losses = []

    def fitness(_, weights, __):
        losses.append(numpy_loss(weights))
        return -losses[-1]

    pygad.GA(
        num_generations=10 * GENERATIONS,
        sol_per_pop=POPULATION,
        num_parents_mating=10,
        num_genes=NETWORK.size,
        fitness_func=fitness,
        init_range_low=-1,
        init_range_high=1,
        on_generation=lambda _: "stop" if len(losses) >= EVALUATIONS else None,
        random_seed=seed,
        suppress_warnings=True,
        **options,
    ).run()
    return min(losses[:EVALUATIONS]), len(losses)


def library(kind, seed=0, bound=1):
    settings = kind(population=POPULATION, generations=GENERATIONS)
    fitness = kernel.fitness(NETWORK, Rows(X, ONE_HOT))
    found = minimise(fitness, -bound * BOUND, bound * BOUND, settings, np.random.default_rng(seed))
    assert found.evaluations == EVALUATIONS
    return found.genes


def estimator(search, seed=0):
    sizes = {"population": POPULATION, "generations": GENERATIONS}
    model = NetworkClassifier(hidden=(10,), search=search, train=None, random_state=seed, **sizes)
    assert model.fit(RAW, LABELS).n_evaluations_ == EVALUATIONS
    return model


def speeds():
    rivals = {
        "library PSO": partial(library, PSO),
        "estimator PSO": partial(estimator, "pso"),
        "NumPy PSO": numpy_pso,
        "pyswarms": pyswarms_pso,
        "library GA": partial(library, GA),
        "estimator GA": partial(estimator, "ga"),
        "PyGAD": pygad_ga,
    }
    counts = dict.fromkeys(rivals, EVALUATIONS) | {"PyGAD": pygad_ga()[1]}
    rates = {who: counts[who] / s for who, s in measure.side_by_side(rivals, rounds=10).items()}
    for who, rate in rates.items():
        print(f"{who}: {rate:,.0f} evaluations a second")
    targets = [("PSO", "pyswarms", 20), ("PSO", "NumPy PSO", 2), ("GA", "PyGAD", 50)]
    for search, peer, least in targets:
        for ours in (f"library {search}", f"estimator {search}"):
            measure.judge(f"{ours} over {peer}", rates[ours] / rates[peer], at_least=least)


def losses():
    def estimator_loss(seed):
        probabilities = estimator("ga", seed).predict_proba(RAW)
        return -np.log(probabilities[np.arange(len(RAW)), LABELS]).mean()

    def mean(run):
        return np.mean([run(seed) for seed in SEEDS])

    boxed = mean(lambda seed: pygad_ga(seed, gene_space={"low": -1, "high": 1})[0])
    free = mean(lambda seed: pygad_ga(seed)[0])
    # Iris is almost separable, so whoever may take the largest weights reaches the least loss.
    pairs = {
        "both within ±1": (mean(lambda seed: numpy_loss(library(GA, seed))), boxed),
        "ours ±5, PyGAD unbounded": (mean(lambda seed: numpy_loss(library(GA, seed, 5))), free),
        "both as they come (ours ±1, PyGAD unbounded)": (mean(estimator_loss), free),
    }
    for terms, (ours, theirs) in pairs.items():
        print(f"final training loss, {terms}: ours {ours:.4f}, PyGAD {theirs:.4f}")
        measure.judge(f"GA's loss over PyGAD's, {terms}", ours / theirs, at_most=1)


swarm = NETWORK.random_weights(5, np.random.default_rng(0))
for loss in (batched_losses(swarm), [numpy_loss(one) for one in swarm]):
    np.testing.assert_allclose(loss, kernel.errors(NETWORK, swarm, Rows(X, ONE_HOT)), rtol=1e-4)
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, contextlib.chdir(folder):
    speeds()
    losses()
