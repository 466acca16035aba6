from pathlib import Path

import pytest

from evotab.config.loading import load_config
from evotab.errors import UserError

ROOT = Path(__file__).parents[2]
BASE = """\
studies:
  - name: base
    table: {file: data.csv, targets: [no]}
    baselines: [linear]
    networks:
      - name: bp
        hidden: [4]
      - name: pso
        hidden: [4]
        search:
          kind: pso
          population: 20
"""


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data.csv").write_text("a,no\n1,2\n")

    def load(text, **overrides):
        (tmp_path / "my.yaml").write_text(text, encoding="utf-8")
        return load_config([tmp_path / "my.yaml"], overrides)

    return load


def test_the_papers_load():
    studies = load_config([ROOT / "config/config.yaml"]).studies.values()
    assert {study.paper for study in studies} == {
        *("li", "xun", "nie", "iglesia", "ishibuchi", "abbass", "park", "kim", "handl", "zheng")
    }


def test_a_word_stays_a_word_and_files_are_relative_to_the_config(load, tmp_path):
    table = load(BASE).studies["base"].table
    assert table.targets == ("no",)
    assert Path(table.file) == (tmp_path / "data.csv").resolve()


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("population", "populaton", ["line 12", "networks[1].search.populaton", '"population"?']),
        ("kind: pso", "kind: psoo", ["line 11", "search.kind", 'Did you mean "pso"?']),
        ("[linear]", "[lineer]", ["line 4", "baselines[0]", 'Did you mean "linear"?']),
        ("population: 20", "population: -1", ["line 12", "greater than or equal"]),
        ("population: 20", "population: many", ["line 12", "integer", "'many'"]),
        ("data.csv", "date.csv", ["line 3", "table.file", 'Did you mean "data.csv"?']),
        ("studies:", "studys:", ["line 1", 'Did you mean "studies"?']),
        ("name: pso", "name: bp", ["line 2", 'two methods are named "bp"']),
        ("name: base", "name: ../base", ["line 2", "may hold only"]),
        ("baselines: [linear]", "baselines: linear", ["line 4", "must be a list"]),
        ("baselines: [linear]", "baselines: [linear", ["is not valid YAML"]),
        ("baselines: [linear]", "name: again", ["line 4", "duplicate key"]),
        ("baselines: [linear]", "extends: bass", ["line 4", "no earlier study"]),
    ],
)
def test_a_fault_is_named_with_its_place(load, right, wrong, said):
    with pytest.raises(UserError) as caught:
        load(BASE.replace(right, wrong))
    assert all(part in str(caught.value) for part in ["my.yaml", *said]), caught.value


def test_what_looks_like_a_date_is_text(load):
    assert load(f"{BASE}    title: 2024-13-45").studies["base"].title == "2024-13-45"


@pytest.mark.parametrize(
    "text",
    ["studies: " + "[" * 5_000 + "]" * 5_000, "studies:\n" + "- " * 5_000 + "x", "{a: " * 5_000],
    ids=["lists", "dashes", "mappings"],
)
def test_deep_nesting_is_refused(load, text):
    with pytest.raises(UserError, match=r"my\.yaml is nested over 50 levels deep"):
        load(text)


def test_nesting_by_aliases_gets_a_short_message(load):
    lists = "".join(f"      - &a{n + 1} [*a{n}]\n" for n in range(3_000))
    with pytest.raises(UserError) as error:
        load(f"studies:\n  - name: a\n    baselines:\n      - &a0 [x]\n{lists}    title: *a3000\n")
    assert len(str(error.value)) < 400


def test_a_file_cannot_include_itself(load):
    with pytest.raises(UserError, match="includes itself"):
        load("studies: [my.yaml]")


def test_command_line_keys_are_checked_too(load):
    assert load(BASE, style={"dpi": 90}).style.dpi == 90
    with pytest.raises(UserError, match=r'--config.*"style"'):
        load(BASE, stile={})


def test_a_study_inherits_method_by_method(load):
    child = "  - {name: child, extends: base, networks: [{name: pso, search: {generations: 7}}]}"
    study = load(BASE + child).studies["child"]
    (method,) = study.networks
    assert (method.hidden, method.search.population, method.search.generations) == ((4,), 20, 7)
    assert study.baselines == ("linear",)


def test_a_sweep_changes_one_setting_and_nothing_else(load):
    sweep = "sweep: {setting: networks.pso.search.population, values: [10, 40]}"
    studies = load(f"{BASE}  - {{name: size, extends: base, {sweep}}}").studies
    base = studies["base"]
    for value in (10, 40):
        variant = studies[f"size-{value}"]
        assert variant.networks[1].search.population == value
        assert (variant.networks[0], variant.seed) == (base.networks[0], base.seed)


@pytest.mark.parametrize(
    ("setting", "hint"), [("networks.pos.hidden", '"pso"'), ("networks.*.hiden", '"hidden"')]
)
def test_a_sweep_of_no_setting_is_refused(load, setting, hint):
    with pytest.raises(UserError, match=hint):
        load(f"{BASE}    sweep: {{setting: '{setting}', values: [1, 2]}}")
