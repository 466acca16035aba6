import subprocess
import sys

import pandas as pd
import pytest

from evotab.cli.run import Family
from evotab.cli.seal import settle_config
from evotab.cli.starter import Request, starter_config
from evotab.config.checks import check_config
from evotab.config.loading import load_config
from evotab.errors import UserError
from evotab.reading.settings import Reading

AWKWARD = ['say "hi": #1', "{{ 7*7 }}", "no", "温度\\℃"]


@pytest.fixture
def studies(tmp_path):
    table = pd.DataFrame({name: [row * 1.5 % 7 for row in range(30)] for name in AWKWARD})
    table.assign(grade=["a", "b", "c"] * 10).to_csv(tmp_path / "试验 1.csv", index=False)

    def studies(**typed):
        unset = dict.fromkeys(("task", "group", "time", "test_file"))
        usual = dict.fromkeys(("targets", "ignore", "include"), ())
        given = unset | usual | {"families": list(Family), "effort": "normal", "seed": 0} | typed
        text = starter_config(Request(tmp_path / "试验 1.csv", Reading(), **given), tmp_path)
        (tmp_path / "config.yaml").write_text(text, "utf-8")
        check_config(config := load_config([tmp_path / "config.yaml"]))
        return list(config.studies.values())

    return studies


@pytest.mark.parametrize("effort", ["quick", "normal", "thorough"])
def test_numbers_share_a_study_and_no_target_is_anothers_input(studies, effort):
    numbers, classes = studies(targets=[*AWKWARD[:2], " GRADE"], ignore=["no"], effort=effort)
    assert (numbers.table.targets, numbers.table.ignore) == (tuple(AWKWARD[:2]), ("no", "grade"))
    assert (classes.table.targets, classes.table.ignore) == (("grade",), ("no", *AWKWARD[:2]))
    assert [method.label for method in classes.networks] == ["BP", "GA-BP", "PSO-BP"]
    assert (len(numbers.clusters), len(classes.clusters)) == (1, 0)


def test_a_sparse_target_gets_its_own_study_and_costs_the_others_no_rows(studies, tmp_path):
    table = pd.read_csv(tmp_path / "试验 1.csv").assign(rare=[1.5, None, None, 2.7, None] * 6)
    table.loc[0, "no"] = None
    table.to_csv(tmp_path / "试验 1.csv", index=False)
    shared, sparse = studies(targets=[AWKWARD[0], "rare", "no"], task="numbers")
    assert (shared.table.targets, shared.table.ignore) == ((AWKWARD[0], "no"), ("rare",))
    assert (sparse.table.targets, sparse.table.ignore) == (("rare",), (AWKWARD[0], "no"))
    assert "quadratic" in sparse.baselines


def test_with_no_target_it_only_clusters(studies):
    (study,) = studies()
    assert (study.name, study.method_names()) == ("table", ["clusters"])
    with pytest.raises(UserError, match="--target"):
        studies(families=["networks"])


def test_the_splits_follow_the_options(studies):
    assert studies(targets=["grade"], test_sheet="check")[0].splits.test_sheet == "check"
    assert studies(targets=["grade"], time="rows")[0].splits.time is True
    assert studies(targets=["grade"], group=AWKWARD[3])[0].splits.group == AWKWARD[3]


def test_only_an_unedited_config_of_ours_is_replaced(tmp_path):
    file = tmp_path / "config.yaml"
    assert [settle_config(file, text) for text in ("a: 1\n", "a: 2\n")] == ["written"] * 2
    file.write_text(edited := file.read_text() + "# mine\n")
    assert settle_config(file, "a: 2\n") == "edited"
    with pytest.raises(UserError, match="stays as it is"):
        settle_config(file, "a: 3\n")
    assert file.read_text() == edited
    file.write_text("a: 2\n")
    with pytest.raises(UserError, match="stays as it is"):
        settle_config(file, "a: 2\n")


def test_the_package_and_its_command_load_no_heavy_library():
    code = "import sys, evotab, evotab.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "pandas", "numba", "sklearn", "tensorflow", "mlflow", "pydantic"}
