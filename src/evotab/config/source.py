"""A YAML file, and messages that point to a place in it."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, SafeConstructor, YAMLError
from ruamel.yaml.composer import MaxDepthExceededError

from evotab.errors import UserError, suggestion

Model = TypeVar("Model", bound=BaseModel)
Steps = Sequence[str | int]

MOST_LEVELS = 50


@dataclass(frozen=True)
class Place:
    """Somewhere in a config file."""

    file: Path
    steps: tuple[str | int, ...] = ()

    def inside(self, *steps: str | int) -> "Place":
        return Place(self.file, (*self.steps, *steps))

    def error(self, problem: str) -> UserError:
        path = "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in self.steps)
        line = f", line {self._line()}" if self.file.is_file() else ""
        return UserError(f"{self.file}{line}, {path[1:] or 'the top'}: {problem}")

    def validate(self, model: type[Model], given: Any) -> Model:
        """The typed record of what is written here."""
        try:
            return model.model_validate(given)
        except ValidationError as error:
            # Pydantic reports every branch of a union. The deepest error is in the intended one.
            fault = max(error.errors(), key=lambda fault: len(_steps_to(fault, given)))
            raise self.inside(*_steps_to(fault, given)).error(_in_words(fault)) from None

    def _line(self) -> int:
        """The line of this place or, for an inherited setting, of the nearest around it."""
        node, line = YAML().compose(self.file), 0
        for step in self.steps if node else ():
            if node.id == "mapping":
                inside = {key.value: (key, value) for key, value in node.value}
            else:
                entries = node.value if node.id == "sequence" else []
                inside = {place: (entry, entry) for place, entry in enumerate(entries)}
            if step not in inside:
                break
            start, node = inside[step]
            line = start.start_mark.line
        return line + 1


class DatesAsText(SafeConstructor):
    """No setting is a date, but a title or a column's name may look like one."""


DatesAsText.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def read_yaml(file: Path) -> Any:
    """YAML 1.2, in which `no` is a word and a key may not repeat."""
    try:
        # The compiled parser has no depth limit, and crashes when its stack overflows.
        yaml = YAML(typ="safe", pure=True)
        yaml.max_depth = MOST_LEVELS
        yaml.Constructor = DatesAsText
        return yaml.load(file)
    except OSError as error:
        raise UserError(f"Cannot read {file}: {error.strerror}.") from None
    except (MaxDepthExceededError, RecursionError):
        raise UserError(
            f"{file} is nested over {MOST_LEVELS} levels deep, which is too deep for a config."
        ) from None
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{file}, line {mark.line + 1}" if mark else str(file)
        problem = getattr(error, "problem", None) or "it must be saved as UTF-8"
        raise UserError(f"{where} is not valid YAML: {problem}.") from None


def _holds(node: Any, step: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(step, int) and step < len(node)
    return isinstance(node, dict) and step in node


def _steps_to(fault: ErrorDetails, node: Any) -> Steps:
    """The path to the error, without the names that pydantic gives to a union's branches."""
    last: dict[str, Any] = {
        "unknown_key": fault.get("ctx", {}).get("key"),
        "union_tag_invalid": "kind",
    }
    steps = []
    for step in (*fault["loc"], last.get(fault["type"], "")):
        if _holds(node, step):
            steps.append(step)
            node = node[step]
    return steps


def _in_words(fault: ErrorDetails) -> str:
    context, given = fault.get("ctx", {}), fault["input"]
    # With aliases, a few lines of YAML can expand to a list of any depth or length.
    shown = reprlib.repr(given)
    given = shown if isinstance(given, list | dict) else given
    match fault["type"]:
        case "literal_error" | "union_tag_invalid":
            typed = str(context.get("tag", given))
            valid = re.findall(r"'([^']*)'", context.get("expected") or context["expected_tags"])
            return f'"{typed}" is not valid here. {suggestion(typed, valid)}'
        case "union_tag_not_found":
            return "it needs a `kind`."
        case "missing":
            return f"it needs `{fault['loc'][-1]}`."
        case "string_pattern_mismatch":
            return f'"{given}" may hold only a-z, 0-9, dots, dashes and underscores.'
        case "tuple_type":
            return f"it must be a list, such as [{given}]."
        case "model_type" | "model_attributes_type":
            return f"it must be `key: value` pairs, not {shown}."
        case "value_error":
            return str(context["error"])
        case "unknown_key":
            return fault["msg"]
    return f"{fault['msg'].replace('Input', 'it', 1)}, not {shown}."
