"""Each network: how it was made, its diagram and its weights."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from evotab.data.encoding import Scaler
from evotab.models.saved import open_model
from evotab.names import joined
from evotab.networks.budget import affordable
from evotab.networks.description import Network
from evotab.networks.fitted import FittedNetworks
from evotab.networks.settings import MARQUARDT
from evotab.report.blocks import Block, Chart, Table, Text
from evotab.report.diagram import activation_name, draw_network
from evotab.report.downloads import to_scale
from evotab.report.findings import bounds_note, encoding_note
from evotab.report.network_results import NetworkResults, network_results
from evotab.report.results import StudyResults

SentenceParts = tuple[str, str]
"""The parts of a sentence before and after the methods' names."""

MOST_WEIGHTS = 5000
OPTIMISERS = {
    MARQUARDT: "Levenberg-Marquardt",
    "adam": "Adam",
    "descent": "gradient descent",
    "momentum": "gradient descent with momentum 0.9",
    "adaptive": "gradient descent with a sign-driven rate",
    "rmsprop": "RMSprop",
    "adagrad": "Adagrad",
}


def blocks(results: StudyResults) -> Iterator[Block]:
    if not (networks := network_results(results)):
        return
    yield Text(" ".join(_recipes(networks)), "method")
    yield from _left_out(networks)
    drawn = set()
    for one in networks:
        # A study that lists its figures may ask for the diagram under any method's name.
        if one.has_scores and (one.network not in drawn or results.study.figures):
            drawn.add(one.network)
            yield _diagram(one)
    if any(one.control for one in networks):
        yield Text(
            "Each equal-work control started from random weights and was given as many row passes "
            "as its search and training took together. It used its method's optimiser, or Adam if "
            "the method has no training. It stopped early on the validation rows, which also "
            "chose its rate or, for Levenberg-Marquardt, the best of its restarts.",
            "method",
        )
    for one in networks:
        if "model" in one.scored.files or (one.has_example and not results.study.paper):
            yield from _weight_tables(one)


def _left_out(networks: list[NetworkResults]) -> Iterator[Text]:
    for one in networks:
        if not one.has_scores:
            yield Text(f"{one.label} diverged in every run, so no chart shows it.")
        elif not one.has_example:
            yield Text(
                f"{one.label} diverged on the first split, so "
                "the charts of that one split leave it out."
            )


def _shape(network: Network) -> str:
    widths = [str(width) for width in (network.inputs, *network.widths)]
    if network.branches:
        widths[-2] = f"({'+'.join(map(str, network.branches))})"
    return "-".join(widths)


def _outputs(results: StudyResults) -> list[str]:
    return results.dataset.classes or list(results.dataset.targets)


def _recipes(networks: list[NetworkResults]) -> Iterator[str]:
    """One sentence for all the methods that have the same design, start or training."""
    for step in (_design, _start, _training):
        labels_of = defaultdict(list)
        for one in networks:
            if said := step(one):
                labels_of[said].append(one.label)
        for (before, after), labels in labels_of.items():
            yield f"{before}{joined(labels)}{after}"


def _design(one: NetworkResults) -> SentenceParts:
    network = one.network
    activations = " and ".join(dict.fromkeys(map(activation_name, network.activations)))
    loss = "mean squared error" if network.loss == "mse" else network.loss
    details = f"{activations}; {network.parameters:,} parameters"
    return "", f" fitted a {_shape(network)} network ({details}) by its {loss}."


def _start(one: NetworkResults) -> SentenceParts:
    method = one.settings
    if not method.search:
        return "", " started from random weights."
    bound = method.weight_bound(one.network.inputs)
    after = f" after {method.fitness_epochs} epochs" * bool(method.fitness_epochs)
    return (
        f"{method.search.description} chose the {'starting ' * bool(method.train)}weights of ",
        f" within ±{bound:.3g}, by the training loss{after}.",
    )


def _training(one: NetworkResults) -> SentenceParts | None:
    if not one.settings.train:
        return None
    split = one.results.first_split
    rows = len(split.fitting if one.settings.validates else split.train)
    training = affordable(one.settings.train, one.network, rows).training
    said = OPTIMISERS[training.optimiser]
    if training.optimiser != MARQUARDT:
        batch = f"batches of {training.batch}" if training.batch else "all rows a step"
        said += f" (rate {training.rate:g}, {batch})"
    said += f" for at most {training.epochs:,} epochs"
    said += f", with a weight penalty of {training.penalty:g}" * bool(training.penalty)
    said += f", to a loss goal of {training.goal:g}" * bool(training.goal)
    if training.stopping == "early":
        said += f", stopping after {training.waits} with no better validation loss"
    said += ", keeping the best weights" * (training.stopping != "none")
    return "", f" trained by {said}."


def _diagram(one: NetworkResults) -> Chart:
    network = one.network
    rows = [
        (n, each.units, each.activation, network.mask[each.matrix.start : each.slopes.stop].sum())
        for n, each in enumerate(network.layers, start=1)
    ]
    data = pd.DataFrame(rows, columns=["layer", "units", "activation", "parameters"])

    def draw(figure: Figure) -> None:
        draw_network(figure.subplots(), network, one.encoder.names, _outputs(one.results))

    caption = f"{network.parameters:,} parameters. Each unit also has a bias, which is not drawn."
    return Chart(f"network-{one.name}", f"The {_shape(network)} network", caption, data, draw, 0.55)


def _weight_tables(one: NetworkResults) -> Iterator[Block]:
    if one.network.size > MOST_WEIGHTS:
        role = "model" if "model" in one.scored.files else "network"
        yield Text(f"{one.label} has too many weights for a table; see {one.scored.files[role]}.")
        return
    if "model" in one.scored.files:
        fitted, rows = open_model(one.results.file(one.scored, "model")).fitted, "all rows"
    else:
        fitted, rows = one.example, "the first split"
    assert isinstance(fitted, FittedNetworks)
    dataset = one.results.dataset
    *hidden, last = map(activation_name, one.network.activations)
    activations = f"{joined(list(dict.fromkeys(hidden)))} in hidden units, " if hidden else ""
    caption = (
        f"As fitted on {rows}. A unit's value is its activation ({activations}{last} in outputs) "
        "of the bias plus the weighted sum of the units that reach it. The inputs are "
        "(value − centre) / scale"
        f"{', and a target is output × scale + centre' if fitted.scaler else ''}."
    )
    if fitted.class_factors is not None:
        caption += (
            " The largest output gives the class. Probabilities are proportional to output × "
            "factor."
        )
    caption += encoding_note(fitted.encoder, one.results)
    caption += bounds_note(dataset, list(dataset.targets))
    table = weight_table(fitted, _outputs(one.results))
    yield Table(
        f"weights-{one.name}",
        f"The weights of {one.label}",
        caption,
        table,
        digits=dict.fromkeys(table.columns[1:]),
        is_model=True,
        # Centres and scales give away the inputs' medians and extremes.
        shows_rows=True,
    )


def weight_table(fitted: FittedNetworks, outputs: list[str]) -> pd.DataFrame:
    """Everything needed to compute the network by hand.

    Each row is a unit. Its outgoing weights are in the columns of the units that they lead to.
    """
    network = fitted.groups[0].network
    # Converting through text keeps only the digits that single precision has.
    weights = np.where(network.mask, fitted.groups[0].weights[0].astype(str).astype(float), np.nan)
    hidden = [
        [f"h{depth}.{unit + 1}" for unit in range(width)]
        for depth, width in enumerate(network.widths[:-1], start=1)
    ]
    names = [*fitted.encoder.names, *(name for layer in hidden for name in layer), *outputs]
    inputs, scaling = network.inputs, np.full((len(names), 2), np.nan)
    numeric = np.isin(fitted.encoder.sources, fitted.encoder.numeric)
    scaling[:inputs][numeric] = _centres_and_scales(fitted.encoder.scaler)
    if fitted.scaler:
        scaling[-network.outputs :] = _centres_and_scales(fitted.scaler)
    links, own = np.full((len(names), len(names) - inputs), np.nan), np.full_like(scaling, np.nan)
    source = 0
    for layer in network.layers:
        first = source + layer.fan_in
        matrix = weights[layer.matrix].reshape(layer.units, layer.fan_in)
        links[source:first, first - inputs : first - inputs + layer.units] = matrix.T
        own[first : first + layer.units, 0] = weights[layer.biases]
        own[first : first + len(weights[layer.slopes]), 1] = weights[layer.slopes]
        source = first
    if network.direct:
        links[:inputs, -network.outputs :] = weights[network.direct_path].reshape(-1, inputs).T
    columns = ["Centre", "Scale", "Bias", "Slope", *(f"→ {name}" for name in names[inputs:])]
    table = pd.DataFrame(np.hstack([scaling, own, links]), names, columns)
    if fitted.class_factors is not None:
        table["Factor"] = np.r_[np.full(len(names) - len(outputs), np.nan), fitted.class_factors]
    return table.dropna(axis=1, how="all").rename_axis("Unit").reset_index()


def _centres_and_scales(scaler: Scaler) -> np.ndarray:
    return np.c_[to_scale(scaler.centre, scaler.scale), to_scale(scaler.scale, scaler.scale)]
