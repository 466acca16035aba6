"""Mistakes in a config that would otherwise show only after training.

These checks run each time the workflow is read, so they open no table and import little.
"""

from evotab.config.claims import Claim
from evotab.config.figures import DEFAULT_FONT, EAST_ASIAN_FAMILY
from evotab.config.loading import Config
from evotab.config.outputs import possible_tasks, study_charts, study_metrics, target_count
from evotab.config.source import Place
from evotab.config.study import Study
from evotab.errors import UserError, suggestion


def check_config(config: Config) -> None:
    """Raise a UserError for the first name, font or setting that cannot work."""
    check_font(config.style.font)
    variants = {name for study in config.studies.values() for name in study.variants}
    for name, study in config.studies.items():
        place = config.places[name]
        # A sweep's variants run its methods and claims, and the sweep itself draws the figures.
        if study.sweep:
            _check_sweep(study, config, place.inside("sweep", "metric"))
        else:
            _check_methods(study, place)
            for number, claim in enumerate(study.claims):
                _check_claim(claim, study, place.inside("claims", number))
        if name not in variants:
            charts = list(study_charts(study))
            for number, choice in enumerate(study.figures or ()):
                missing = f'study "{name}" has no chart'
                _require(choice.chart, charts, missing, place.inside("figures", number, "chart"))


def check_font(font: str) -> None:
    if font in (DEFAULT_FONT, EAST_ASIAN_FAMILY):
        return
    from matplotlib import font_manager

    if font not in (installed := [*font_manager.get_font_names(), EAST_ASIAN_FAMILY]):
        raise UserError(f'No font "{font}" is installed. {suggestion(font, installed)}')


def _require(typed: str, valid: list[str], missing: str, place: Place) -> None:
    if typed not in valid:
        raise place.error(f'{missing} "{typed}". {suggestion(typed, sorted(valid))}')


def _check_sweep(study: Study, config: Config, place: Place) -> None:
    if study.sweep and study.sweep.metric:
        methods = [one for name in study.variants for one in study_metrics(config.studies[name])]
        metrics = [metric for one in methods for metric, _ in one.metrics]
        _require(study.sweep.metric, metrics, f'study "{study.name}" has no metric', place)


def _check_claim(claim: Claim, study: Study, place: Place) -> None:
    methods, lacks = list(study_metrics(study)), f'study "{study.name}" has no'
    for key, name in (("method", claim.method), *(("against", rival) for rival in claim.against)):
        _require(name, [one.method for one in methods], f"{lacks} method", place.inside(key))
        own = [one for one in methods if one.method == name]
        if claim.stage:
            stages = [one.stage for one in own]
            _require(claim.stage, stages, f'"{name}" has no stage', place.inside("stage"))
        pairs = [pair for one in own if claim.stage in (None, one.stage) for pair in one.metrics]
        metrics = [metric for metric, _ in pairs]
        _require(claim.metric, metrics, f'"{name}" has no metric', place.inside("metric"))
        splits = sorted({split for metric, split in pairs if metric == claim.metric})
        if claim.split not in splits:
            raise place.inside("split").error(
                f'"{name}" has no {claim.metric} on the split "{claim.split}". '
                f'Did you mean "{splits[0]}"?'
            )
        if claim.target and study.objectives and own[0].stage == "objectives":
            problems = list[str](study.objectives.problems)
            _require(claim.target, problems, f"{lacks} problem", place.inside("target"))

    setting = "resamples" if claim.metric == "stability" else "runs"
    counts = {one.name: getattr(one, setting, 1) for one in study.clusters}
    count = counts.get(claim.method, 1)
    if count > 1 and claim.against and {1, count}.isdisjoint(map(counts.get, claim.against)):
        raise place.error(f'give "{claim.method}" and its rivals the same number of `{setting}`.')


def _check_methods(study: Study, place: Place) -> None:
    """The stages check these too, for tables whose settings don't say what the targets hold."""
    tasks, targets = possible_tasks(study), target_count(study)
    if not tasks and (study.baselines or study.networks or study.structure):
        raise place.inside("table").error("it needs a column to predict. Give it `targets`.")
    for number, network in enumerate(study.networks):
        at = place.inside("networks", number)
        if network.loss == "cross-entropy" and (network.output_activation or tasks == {"numbers"}):
            raise at.inside("loss").error(
                "cross-entropy is only for classes, with no `output_activation`. Set `loss: mse`."
            )
        for key in ("branches", "loss_weights") if targets and tasks == {"numbers"} else ():
            if len(getattr(network, key)) not in (0, targets):
                raise at.inside(key).error(f"it needs one value for each of the {targets} targets.")
    for number, search in enumerate(study.structure):
        if getattr(search, "objective", "") == "accuracy" and tasks == {"numbers"}:
            raise place.inside("structure", number, "objective").error(
                "accuracy is for classes, but the target is a number. Set `objective: loss`."
            )
    for number, clustering in enumerate(study.clusters):
        if getattr(clustering, "clusters", 1) is None and "classes" not in tasks:
            raise place.inside("clusters", number).error(
                f'"{clustering.name}" needs the number of clusters. Give it `clusters`.'
            )
