import numpy as np
import pytest
from scipy.integrate import quad
from sklearn.datasets import make_moons

from evotab.data.generated import generate
from evotab.data.preparation import prepare
from evotab.data.settings import Splitting, TableSettings


def dataset(name, **options):
    return prepare(TableSettings(generate=name, **options), Splitting()).dataset


def test_moons_are_scikit_learns():
    points, labels = make_moons(200, noise=0.20, random_state=0)
    np.testing.assert_array_equal(dataset("moons").inputs, points)
    np.testing.assert_array_equal(dataset("moons").y, labels)


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("square1", [250] * 4),
        ("square4", [250] * 4),
        ("sizes5", [769, 77, 77, 77]),
        ("long1", [500] * 2),
        ("spiral", [500] * 2),
        ("longsquare", [150] * 6),
        ("spiralsquare", [500] * 2 + [125] * 4),
    ],
)
def test_cluster_sets_have_their_sizes(name, sizes):
    assert np.bincount(dataset(name).y).tolist() == sizes


def test_only_kims_real_features_follow_the_clusters():
    data = dataset("kim", features=50)
    explained = 1 - data.inputs.groupby(data.y).var().mean() / data.inputs.var()
    assert len(explained) == 50
    assert list(explained.index[explained > 0.2]) == [f"real{i}" for i in range(1, 11)]


def test_the_heat_source_matches_the_integral_of_point_sources():
    def heating(age, speed):
        spread = 1.5**2 + 2 * 8 * age
        plane = np.exp(-((speed * age) ** 2) / (2 * spread)) / (2 * np.pi * spread)
        return 250 / 3.8e-3 * plane * 2 / np.sqrt(4 * np.pi * 8 * age)

    table = generate(TableSettings(generate="heat-source", rows=10))
    exact = [20 + quad(heating, 0, row.t, args=(row.l / row.t,))[0] for row in table.itertuples()]
    np.testing.assert_allclose(table["Tmax"], exact, rtol=0.04)
