from hypothesis import given, settings
from hypothesis import strategies as st

from evotab.evaluation.record import Method, Score

from evotab.tracking.store import MlflowClient  # isort: skip
from evotab.tracking.entries import metrics, parameters


def test_mlflow_takes_any_targets_name_and_keeps_each_apart(tmp_path):
    client = MlflowClient(f"sqlite:///{(tmp_path / 'mlflow.db').as_posix()}")

    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.sets(st.text("a得%()[]℃+,=@/.\\ :", max_size=4), min_size=2, max_size=6))
    def check(targets):
        scores = [Score(metric="r2", target=t, values=[v]) for v, t in enumerate(targets)]
        method = Method(name="m", label="m", scores=scores)
        run = client.create_run("0").info.run_id
        client.log_batch(run, metrics(method, 0), parameters(dict.fromkeys(targets, "x" * 7000)))
        assert sorted(client.get_run(run).data.metrics.values()) == list(range(len(targets)))

    check()


def test_a_long_curve_is_thinned_and_keeps_its_end():
    curve = Method(name="m", label="m", curves={"loss": [float("nan"), *range(5000)]})
    points = metrics(curve, 0)
    assert len(points) <= 201
    assert (points[-1].step, points[-1].value) == (5000, 4999)
