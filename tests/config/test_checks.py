import subprocess
import sys
from pathlib import Path

import pytest

from evotab.config.checks import check_config
from evotab.config.loading import load_config
from evotab.errors import UserError

PAPERS = Path(__file__).parents[2] / "config/config.yaml"
CONFIG = """\
studies:
  - name: base
    table: {file: data.csv, targets: [y, z]}
    baselines: [linear]
    networks:
      - {name: bp, hidden_sizes: [2, 4], branches: [3, 3], loss: mse}
      - {name: ga, search: {kind: ga}}
    structure: [{name: layers, kind: architecture, objective: loss}]
    clusters:
      - {name: few, kind: kmeans, clusters: 2, runs: 3}
      - {name: many, kind: kmeans, clusters: 9, runs: 03}
    objectives: {}
    claims:
      - {text: t, metric: rmse, method: ga, against: [ga-equal-work], expect: lower}
      - {text: t, metric: work, split: train, stage: initialize, method: ga, threshold: 1,
         expect: lower}
      - {text: t, metric: clusters, split: all, method: few, against: [many], expect: lower}
      - {text: t, metric: igd, split: all, target: zdt1, method: pareto, threshold: 1,
         expect: lower}
    figures: [{chart: parity}, {chart: hidden-size-bp}]
  - name: swept
    extends: base
    sweep: {setting: networks.ga.equal_work, values: [true, false], metric: mae}
    claims: [{text: t, metric: r2, method: bp, against: [linear], expect: higher}]
    figures: [{chart: sweep}]
style: {font: DejaVu Serif}
"""


@pytest.fixture
def check(saved):
    saved("x,y,z\n", name="data.csv")
    return lambda text: check_config(load_config([saved(text, name="my.yaml")]))


@pytest.mark.parametrize("font", ["DejaVu Serif", "Noto Sans CJK JP"])
def test_a_correct_config_passes(check, font):
    check(CONFIG.replace("DejaVu Serif", font))


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("chart: parity", "chart: partiy", r'line 20, .*figures\[0\].*Did you mean "parity"'),
        ("chart: parity", "chart: confusion", 'no chart "confusion"'),
        ("size-bp", "size-ga", 'Did you mean "hidden-size-bp"'),
        ("chart: sweep", "chart: parity", 'study "swept" has no chart "parity"'),
        ("metric: rmse", "metric: rsme", 'line 14, .*Did you mean "rmse"'),
        ("metric: rmse", "metric: accuracy", '"ga" has no metric "accuracy"'),
        ("method: few", "method: feww", 'Did you mean "few"'),
        ("[ga-equal-work]", "[ga-equalwork]", 'Did you mean "ga-equal-work"'),
        ("against: [linear]", "against: [ga-equal-work]", '"swept-false" has no method'),
        ("work, split: train", "work", 'Did you mean "train"'),
        ("stage: initialize", "stage: initialise", 'Did you mean "initialize"'),
        ("metric: work", "metric: epochs", '"ga" has no metric "epochs"'),
        ("target: zdt1", "target: dtlz2", 'no problem "dtlz2"'),
        ("metric: mae", "metric: mea", r'sweep\.metric.*Did you mean "ma'),
        ("runs: 03", "runs: 4", "the same number of `runs`"),
        ("DejaVu Serif", "Dejavu Serf", 'Did you mean "DejaVu Serif"'),
        ("[3, 3]", "[3]", "one value for each of the 2 targets"),
        ("loss: mse", "loss: cross-entropy", "only for classes"),
        ("objective: loss", "objective: accuracy", "accuracy is for classes"),
        ("clusters: 2, ", "", "needs the number of clusters"),
        (", targets: [y, z]", "", "needs a column to predict"),
    ],
)
def test_a_mistake_is_named(check, right, wrong, said):
    with pytest.raises(UserError, match=said):
        check(CONFIG.replace(right, wrong))


def test_the_papers_pass_with_no_slow_import_and_no_file_written(tmp_path):
    script = """
import sys
from pathlib import Path
from evotab.config.checks import check_config
from evotab.config.loading import load_config
check_config(load_config([Path(sys.argv[1])]))
print({"matplotlib", "numba", "pandas", "scipy"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, PAPERS]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.strip() == "set()", done.stderr
    assert not list(tmp_path.iterdir())
