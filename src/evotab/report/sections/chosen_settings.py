"""Every setting that differs from its default, so that the Methods text leaves none out."""

import json
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from evotab.report.blocks import Block, Text
from evotab.report.results import StudyResults
from evotab.settings import Named

# These change no result.
NOT_LISTED = {"name", "label", "title", "paper", "caveat", "extends", "jobs", "claims", "figures"}
FILES = {"file", "test_file"}


def blocks(results: StudyResults) -> Iterator[Block]:
    parts = []
    for key, value in _chosen(results.study):
        if isinstance(value, tuple) and all(isinstance(one, Named) for one in value):
            parts += [f"{method.label or method.name}: {_listed(method)}" for method in value]
        else:
            parts.append(
                f"{key}: {_listed(value) if isinstance(value, BaseModel) else _word(value)}"
            )
    yield Text(
        f"The settings, by their names in the config. {'. '.join(parts)}. All others kept their "
        "defaults.",
        "method",
    )


def _chosen(settings: BaseModel, defaults: Any = None) -> Iterator[tuple[str, Any]]:
    """defaults: the default value of the field that holds these settings, if it has one."""
    for key, field in type(settings).model_fields.items():
        default = getattr(defaults, key) if type(defaults) is type(settings) else field.default
        value = getattr(settings, key)
        if key == "kind" or (key not in NOT_LISTED and value != default):
            # Only the file's name, for privacy. PureWindowsPath splits both kinds of path.
            yield key, PureWindowsPath(value).name if key in FILES else value


def _listed(settings: BaseModel, defaults: Any = None) -> str:
    parts = [
        f"{key} ({_listed(value, type(settings).model_fields[key].default)})"
        if isinstance(value, BaseModel)
        else f"{key} = {_word(value)}"
        for key, value in _chosen(settings, defaults)
    ]
    return ", ".join(parts) or "the defaults"


def _word(value: Any) -> str:
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)
