from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evotab.config.study import Study
from evotab.data.dataset import Dataset
from evotab.errors import UserError
from evotab.evaluation.record import Method, Record, Score
from evotab.report.results import StudyResults
from evotab.report.verdicts import judge_study

NOISE = np.random.default_rng(0).normal(0, 0.01, (4, 30))


def results(errors, **settings):
    methods = [
        Method(
            name=name,
            label=name,
            files={"predictions": ""},
            scores=[Score(metric="rmse", values=[error], by_split=error + noise, overlap=0.25)],
        )
        for (name, error), noise in zip(errors.items(), NOISE, strict=False)
    ]
    stage = {"study": "s", "stage": "baseline", "parameters": {}, "provenance": {}, "files": {}}
    study = Study(name="s", table={"generate": "heat-source"}, **settings)
    made = StudyResults(study, Path(), {"baseline": Record(methods=methods, **stage)})
    vars(made)["dataset"] = Dataset(pd.DataFrame(), pd.DataFrame({"y": [1.0]}), np.ones(1))
    return made


def judged(metric="rmse", **rival):
    claim = {"text": "t", "metric": metric, "method": "forest", "expect": "lower", **rival}
    errors = {"guess": 3, "linear": 1, "forest": 2}
    return judge_study(results(errors, baselines=list(errors), claims=[claim]))[0]


def test_a_claim_meets_its_strongest_rival():
    judgement = judged(against=["guess", "linear"])
    assert (judgement.rival, judgement.verdict) == ("linear", "contradicted")
    assert judgement.low < 1 < judgement.high


def test_a_claim_meets_a_threshold():
    assert judged(threshold=2.5).verdict == "reproduced"


def test_a_metric_that_was_not_measured_is_named():
    with pytest.raises(UserError, match='Did you mean "forest: test rmse"'):
        judged("rsme", threshold=1)


@pytest.mark.parametrize(
    ("hidden", "rivals"), [(3, ["bp", "ga-equal-work"]), (9, ["ga-equal-work"])]
)
def test_evolution_is_set_only_against_the_same_network(hidden, rivals):
    networks = [
        {"name": "bp", "hidden": hidden},
        {"name": "ga", "hidden": 3, "search": {"kind": "ga"}},
    ]
    judgements = judge_study(results({"bp": 2, "ga": 1, "ga-equal-work": 0.5}, networks=networks))
    assert [judgement.rival for judgement in judgements] == rivals
    assert judgements[-1].verdict == "contradicted"
    assert "equal work" in judgements[-1].claim
