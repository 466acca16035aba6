"""Particle swarm optimisation, standard and as improved by Xun, Wang and Zhang."""

from itertools import pairwise

import numpy as np
from numba import njit
from numpy.random import Generator

from evotab.search.breeding import Fitness, evaluate, with_start
from evotab.search.genes import RealGenes
from evotab.search.results import Optimum, finite_means
from evotab.search.settings import PSO


def search(
    fitness: Fitness, box: RealGenes, settings: PSO, rng: Generator, start: np.ndarray | None
) -> Optimum:
    """Minimise, with every particle following the best of the whole swarm."""
    size, low, high = settings.population, box.low, box.high
    if settings.chaotic_start:
        drawn = box.scale(kent_map((size, len(low)), settings.zeta, rng))
    else:
        drawn = box.sample(size, rng)
    places = box.clip(with_start(drawn, start))
    speeds, limit = np.zeros_like(places), settings.top_speed * (high - low)
    bests, best_errors = places.copy(), np.full(size, np.inf)
    seeds = rng.integers(2**64, size=settings.generations, dtype=np.uint64)
    history = []
    for seed, rates in zip(seeds, schedule(settings).astype(low.dtype), strict=True):
        errors = evaluate(fitness, places).reshape(size)
        history.append(errors)
        leader = _remember(places, errors, bests, best_errors)
        if settings.goal is not None and best_errors[leader] <= settings.goal:
            break
        places = _fly(places, speeds, bests, leader, rates, low, high, limit, seed)
    order = np.argsort(best_errors, kind="stable")
    return Optimum(
        genes=bests[order[0]],
        error=float(best_errors[order[0]]),
        best_curve=np.minimum.accumulate(np.min(history, axis=1)),
        mean_curve=finite_means(history),
        evaluations=size * len(history),
        population=bests[order],
    )


def schedule(settings: PSO) -> np.ndarray:
    """(generations, 3): ω, c₁ and c₂. They move so that the swarm roams first and settles later."""
    rates = np.tile((settings.inertia, settings.pull, settings.pull), (settings.generations, 1))
    if settings.falling_inertia:
        rates[:, 0] = np.linspace(*settings.inertia_range, settings.generations)
    if settings.moving_pulls:
        rates[:, 1] = np.linspace(*settings.pull_range, settings.generations)
        rates[:, 2] = rates[::-1, 1]
    return rates


def kent_map(shape: tuple[int, int], zeta: float, rng: Generator) -> np.ndarray:
    """(particles, genes) in (0, 1): each gene follows its own orbit from particle to particle."""
    orbits = rng.random(shape)
    for before, now in pairwise(orbits):
        mapped = np.where(before <= zeta, before / zeta, (1 - before) / (1 - zeta))
        # An orbit that reaches 0 or 1 would stay at 0, so it starts again from a random point.
        np.copyto(now, mapped, where=(mapped > 0) & (mapped < 1))
    return orbits


@njit(cache=True, nogil=True)
def _remember(
    places: np.ndarray, errors: np.ndarray, bests: np.ndarray, best_errors: np.ndarray
) -> int:
    """Update each particle's best place, and return the particle whose best is the swarm's."""
    leader = 0
    for particle in range(len(places)):
        if errors[particle] < best_errors[particle]:
            best_errors[particle] = errors[particle]
            for gene in range(places.shape[1]):
                bests[particle, gene] = places[particle, gene]
        if best_errors[particle] < best_errors[leader]:
            leader = particle
    return leader


@njit(cache=True, nogil=True)
def _fly(
    places: np.ndarray,
    speeds: np.ndarray,
    bests: np.ndarray,
    leader: int,
    rates: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    limit: np.ndarray,
    seed: np.uint64,
) -> np.ndarray:
    """v ← ωv + c₁r₁(p − x) + c₂r₂(g − x), in place; returns x + v. Both are bounded."""
    inertia, own_pull, social_pull = rates[0], rates[1], rates[2]
    particles, genes = places.shape
    moved = np.empty_like(places)
    for particle in range(particles):
        for gene in range(genes):
            r1, r2 = _two_uniforms(seed, particle * genes + gene)
            place = places[particle, gene]
            speed = (
                inertia * speeds[particle, gene]
                + own_pull * r1 * (bests[particle, gene] - place)
                + social_pull * r2 * (bests[leader, gene] - place)
            )
            speed = min(max(speed, -limit[gene]), limit[gene])
            speeds[particle, gene] = speed
            moved[particle, gene] = min(max(place + speed, low[gene]), high[gene])
    return moved


@njit(cache=True, nogil=True)
def _two_uniforms(seed: np.uint64, index: int) -> tuple[np.float32, np.float32]:
    """SplitMix64 at that index. It keeps no state, so the loop around it vectorises."""
    bits = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    first, second = np.int32(bits >> np.uint64(40)), np.int32(bits & np.uint64(0xFFFFFF))
    return np.float32(first) * np.float32(2.0**-24), np.float32(second) * np.float32(2.0**-24)
