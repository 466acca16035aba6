"""NSGA-II beside pymoo's, on its own problems at the same number of evaluations."""

import measure  # isort: skip

from functools import partial

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2 as PymooNSGA2
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from evotab.search.genes import RealGenes
from evotab.search.nsga2 import nsga2
from evotab.search.pareto import hypervolume
from evotab.search.settings import NSGA2

# An archive would hold more points than pymoo's population, and win on that alone.
SETTINGS = NSGA2(population=100, generations=250, archive=False)
PROBLEMS = {"zdt1": {}, "zdt2": {}, "zdt3": {}, "dtlz2": {"n_var": 12, "n_obj": 3}}
SEEDS = range(7)


def ours(problem, seed):
    genome = RealGenes(problem.xl, problem.xu)
    front = nsga2(problem.evaluate, genome, SETTINGS, np.random.default_rng(seed))
    return front.objectives, front.evaluations


def pymoo(problem, seed):
    result = minimize(
        problem, PymooNSGA2(SETTINGS.population), ("n_gen", SETTINGS.generations), seed=seed
    )
    return result.F, result.algorithm.evaluator.n_eval


def mean_hypervolume(search, problem):
    runs = [search(problem, seed) for seed in SEEDS]
    assert {spent for _, spent in runs} == {SETTINGS.population * SETTINGS.generations}
    return np.mean([hypervolume(front, [1.1] * problem.n_obj) for front, _ in runs])


for name, options in PROBLEMS.items():
    problem = get_problem(name, **options)
    rivals = {"ours": ours, "pymoo": pymoo}
    volumes = {who: mean_hypervolume(search, problem) for who, search in rivals.items()}
    seconds = measure.side_by_side({who: partial(run, problem, 0) for who, run in rivals.items()})
    for who in rivals:
        print(f"{name} {who}: hypervolume {volumes[who]:.4f}, {seconds[who]:.3f} s")
    measure.judge(
        f"{name} hypervolume over pymoo's", volumes["ours"] / volumes["pymoo"], at_least=0.99
    )
    measure.judge(f"{name} time over pymoo's", seconds["ours"] / seconds["pymoo"], at_most=0.2)
