import pandas as pd
import pytest
from typer.testing import CliRunner

from evotab.cli.main import app
from evotab.errors import UserError


@pytest.fixture
def check(tmp_path):
    (tmp_path / "results").mkdir()

    def check(means, *options):
        rows = [(*key.split(), "rmse", "NA", "test", mean, 0.1, 5) for key, mean in means.items()]
        columns = ["study", "stage", "method", "metric", "target", "split", "mean", "std", "runs"]
        pd.DataFrame(rows, columns=columns).to_csv(tmp_path / "results/metrics.csv", index=False)
        return CliRunner().invoke(app, ["check", str(tmp_path), *options])

    assert check(ACCEPTED, "--update").exit_code == 0
    return check


ACCEPTED = {"one baseline bp": 1.0, "one finetune ga": 2.0, "two baseline bp": 3.0}


@pytest.mark.parametrize(
    ("changes", "code", "said"),
    [
        ({}, 0, "3 ok"),
        ({"one baseline bp": 1.29}, 0, "3 ok"),
        ({"one baseline bp": 1.31}, 1, "1 drifted (one)"),
        ({"one baseline bp": 0.69}, 1, "1 drifted (one)"),
        ({"one baseline bp": float("nan")}, 1, "1 not finite"),
        ({"one baseline new": float("inf")}, 1, "1 not finite"),
        ({"one baseline bp": None}, 1, "1 missing (one)"),
        ({"one baseline new": 1.0}, 0, "1 new (one)"),
        ({"two baseline bp": None}, 0, "1 not run (two)"),
    ],
)
def test_each_row_gets_its_status(check, changes, code, said):
    means = {key: mean for key, mean in (ACCEPTED | changes).items() if mean is not None}
    result = check(means)
    assert (result.exit_code, said in result.output) == (code, True), result.output
    assert check(means, "--complete").exit_code == (said != "3 ok")


def test_comparing_nothing_is_no_pass(check):
    assert check({"three baseline bp": 1.0}).exit_code == 1


def test_one_study_is_accepted_at_a_time(check):
    moved = {key: mean + 1 for key, mean in ACCEPTED.items()}
    check(moved, "--update", "--study", "two")
    assert "2 drifted (one)\n1 ok" in check(moved).output
    assert check(moved, "--study", "two").exit_code == 0


def test_a_metric_that_is_not_finite_is_never_accepted(check):
    assert isinstance(check({"one baseline bp": float("nan")}, "--update").exception, UserError)
    assert check(ACCEPTED).exit_code == 0
