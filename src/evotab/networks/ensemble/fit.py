"""The default model, from a table's training rows to its fitted networks."""

from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evotab.data.averaging import one_of_each, replicate_means
from evotab.data.dataset import Dataset, class_weights
from evotab.data.encoding import Encoder, Scaler
from evotab.data.splits import Split, Splitter
from evotab.errors import UserError
from evotab.networks.description import Network
from evotab.networks.ensemble.blend import blend_classes, blend_numbers, squared_errors
from evotab.networks.ensemble.effects import without_group_effects
from evotab.networks.ensemble.folds import LARGE, member_folds, most_rows
from evotab.networks.ensemble.settings import EnsembleSettings
from evotab.networks.ensemble.surface import suits_a_surface, surface_member
from evotab.networks.ensemble.task import Member, Task
from evotab.networks.ensemble.wide import guided_member, unguided_member
from evotab.networks.fitted import FittedNetworks, Group
from evotab.networks.records import Rows
from evotab.networks.warp import choose_warp
from evotab.networks.weighting import at_real_rates, sample_positions

LEAST_WEIGHT = 0.005
"""A member with a smaller blend weight is dropped, which makes prediction faster."""


def fit_ensemble(
    dataset: Dataset, split: Split, settings: EnsembleSettings, rng: np.random.Generator
) -> FittedNetworks:
    """Fit the split's training rows. No other row is read."""
    if len(split.train) < 2:
        raise UserError("The default model needs more than 1 sample to train on.")
    with threadpool_limits(1):
        fitted = _fit(*replicate_means(dataset, split), settings, rng)
    fitted = replace(fitted, bounds=dataset.bounds_from(split.train))
    return at_real_rates(fitted, dataset, split.train)


def _fit(
    dataset: Dataset, split: Split, settings: EnsembleSettings, rng: np.random.Generator
) -> FittedNetworks:
    positions = sample_positions(dataset, split.train, most_rows(dataset), rng)
    frame, y = dataset.inputs.iloc[positions], dataset.y[positions]
    encoder = Encoder.fit(frame)
    inputs = encoder.transform(frame, np.float32)
    units = pd.factorize(dataset.units[positions])[0]
    # If all rows are in one group, single rows must be held out.
    units = units if units.any() else np.arange(len(units))
    splitter = Splitter(units, y if dataset.classes else None)
    folds = member_folds(splitter, np.isin(positions, split.validation), settings.folds, rng)
    warp = choose_warp(inputs)
    if dataset.classes:
        one_hot = np.eye(len(dataset.classes), dtype=np.float32)[y]
        rows = Rows(inputs, one_hot, class_weights(y) if dataset.balanced else None)
        groups = _for_classes(Task(rows, warp, folds, settings, units), rng)
        return FittedNetworks(encoder, None, groups, logits=True)
    scaler, groups = Scaler.fit(y), []
    mixed = dataset.groups is not None and dataset.groups.span_settings(positions)
    for target, own in zip(scaler.transform(y).T, np.eye(y.shape[1]), strict=True):
        rows = Rows(inputs, target[:, None].astype("f4"))
        task = Task(rows, warp, folds, settings, units)
        groups += _for_numbers(without_group_effects(task, rng) if mixed else task, own, rng)
    return FittedNetworks(encoder, scaler, groups)


def ensemble_notes(dataset: Dataset, rows: int) -> list[str]:
    """What a reader should know about a fit on that many training rows."""
    notes, distinct = [], len(one_of_each(dataset, np.arange(rows)))
    if distinct < rows:
        notes.append(f"The default model fitted replicates as their means: {distinct:,} rows.")
    if distinct > (most := most_rows(dataset)):
        notes.append(f"The default model used a sample of {most:,} of the training rows.")
    return notes


def _members(task: Task, rng: np.random.Generator) -> list[Member]:
    # These import TensorFlow, which a search alone does not need.
    from evotab.networks.ensemble.large import large_member
    from evotab.networks.ensemble.small import small_members

    members = small_members(task, rng)
    if guides := [member for member in members if member.relevance is not None]:
        members.append(guided_member(task, guides[0], rng))
    members.append(unguided_member(task, rng))
    if len(task.rows) > LARGE:
        members.append(large_member(task, rng))
    return [member for member in members if np.isfinite(member.held_out).all()]


def _for_numbers(task: Task, own: np.ndarray, rng: np.random.Generator) -> list[Group]:
    """own: (targets,), 1 for the task's target and 0 for the others."""
    members, rows = _members(task, rng), task.rows[np.concatenate(task.folds)]
    if suits_a_surface(task):
        joined = [surface_member(task, rng), *members]
        # Its smaller folds make its error optimistic, so it joins only if it is the best.
        if squared_errors(np.array([member.held_out for member in joined]), rows).argmin() == 0:
            members = joined
    blend = blend_numbers(np.array([member.held_out for member in members]), rows)
    blend[blend < LEAST_WEIGHT] = 0
    return _weighted(members, blend / blend.sum(), own)


def _for_classes(task: Task, rng: np.random.Generator) -> list[Group]:
    members = _members(task, rng)
    held_out = np.array([member.held_out for member in members])
    blend, offsets = blend_classes(held_out, task.rows[np.concatenate(task.folds)])
    constant = Network(task.inputs, (task.outputs,), ("linear",))
    weights = np.zeros((1, constant.size), dtype=np.float32)
    weights[0, constant.layers[0].biases] = offsets
    every = np.ones(task.outputs)
    return [*_weighted(members, blend, every), Group(constant, weights, every[None])]


def _weighted(members: list[Member], blend: np.ndarray, outputs: np.ndarray) -> list[Group]:
    return [
        replace(group, blend_weights=group.blend_weights * weight * outputs)
        for member, weight in zip(members, blend, strict=True)
        for group in member.groups
        if weight > 0
    ]
