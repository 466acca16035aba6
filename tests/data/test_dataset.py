import numpy as np

from evotab.data.dataset import rate_factors


def test_rate_factors_bring_mean_probabilities_to_the_real_rates():
    labels = np.repeat([0, 1, 2], [90, 8, 2])
    probabilities = np.random.default_rng(0).dirichlet([2, 2, 2], 100)
    scaled = probabilities * rate_factors(probabilities, labels, np.ones(100))
    means = (scaled / scaled.sum(axis=1, keepdims=True)).mean(axis=0)
    np.testing.assert_allclose(means, [0.9, 0.08, 0.02], rtol=1e-3)
