import numpy as np
import pytest

from evotab.search.genes import BitGenes, ChoiceGenes, RealGenes, swap_genes

LOW, HIGH = np.array([-1.0, 5, 0]), np.array([1.0, 5, 1000])
CHOICES = np.array([1, 2, 7])


@pytest.mark.parametrize(
    ("genome", "low", "high"),
    [
        *((RealGenes(LOW, HIGH, 0.5, m), LOW, HIGH) for m in ("sbx", "blend", "uniform")),
        (BitGenes(3), 0, 1),
        (ChoiceGenes(CHOICES, mixing="one-point"), 0, CHOICES - 1),
    ],
)
def test_children_are_valid_and_parents_untouched(genome, low, high):
    rng = np.random.default_rng(0)
    mothers, fathers = genome.sample(300, rng), genome.sample(300, rng)
    mothers.flags.writeable = fathers.flags.writeable = False
    for children in (genome.crossover(mothers, fathers, rng), genome.mutate(mothers, rng)):
        assert (children.shape, children.dtype) == (mothers.shape, mothers.dtype)
        assert ((low <= children) & (children <= high)).all()
        assert (children != mothers).any()


@pytest.mark.parametrize("chance", [0, 0.1, 1, None])
def test_genes_mutate_at_the_stated_rate(chance):
    rng = np.random.default_rng(0)
    real = RealGenes(np.zeros(20), np.ones(20), chance)
    for genome in (real, BitGenes(20, chance), ChoiceGenes(np.full(20, 3), chance)):
        genes = genome.sample(1000, rng)
        changed = (genome.mutate(genes, rng) != genes).mean()
        assert changed == pytest.approx(1 / 20 if chance is None else chance, abs=0.008)


def test_one_point_crossover_cuts_once_and_inside():
    zeros = np.zeros((200, 5), dtype=int)
    children = swap_genes(zeros, zeros + 1, "one-point", np.random.default_rng(0))
    assert {"".join(map(str, row)) for row in children} == {"00001", "00011", "00111", "01111"}


def test_simulated_binary_crossover_has_debs_spread():
    genome, ones = RealGenes(np.array([-99.0]), np.array([99.0])), np.ones((40_000, 1))
    children = genome.crossover(-ones, ones, np.random.default_rng(0))
    spread = np.abs(children[children != -1])
    assert len(spread) / len(ones) == pytest.approx(0.5, abs=0.01)
    assert (spread < 0.9).mean() == pytest.approx(0.9**16 / 2, abs=0.01)
    assert (spread > 1.1).mean() == pytest.approx(1.1**-16 / 2, abs=0.01)


@pytest.mark.parametrize(("low", "high"), [([1], [0]), ([0], [np.inf]), ([], []), ([np.nan], [1])])
def test_bad_bounds_are_refused(low, high):
    with pytest.raises(ValueError, match="finite bounds"):
        RealGenes(np.array(low), np.array(high))
