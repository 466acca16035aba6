"""Studies that derive from others: by extending one, or by sweeping a setting."""

import re
from typing import Any

from evotab.errors import UserError, suggestion

Plain = dict[str, Any]

# A mapping that changes one of these keys describes a different thing, so it inherits nothing.
IDENTITY = ("kind", "file", "generate")


def extend(parent: Plain, child: Plain) -> Plain:
    """The child's settings over those of its parent."""
    own = ("title", "sweep", "claims", "figures") if "sweep" in child else ("title", "sweep")
    return _merge({key: value for key, value in parent.items() if key not in own}, child)


def _merge(inherited: Any, given: Any) -> Any:
    if isinstance(inherited, dict) and isinstance(given, dict):
        if any(given[key] != inherited.get(key) for key in IDENTITY if key in given):
            return given
        return inherited | {key: _merge(inherited.get(key), given[key]) for key in given}
    if isinstance(inherited, list) and isinstance(given, list):
        # The child's list decides which methods exist. Each inherits from the one of its name.
        named = {_name(entry): entry for entry in inherited if _name(entry)}
        return [_merge(named.get(_name(entry)), entry) for entry in given]
    return given


def _name(entry: Any) -> str | None:
    return str(entry["name"]) if isinstance(entry, dict) and "name" in entry else None


def variant_names(study: str, values: tuple[Any, ...]) -> list[str]:
    """Named by value, so that adding a value reruns no other. Numbered if names would clash."""
    slugs = [re.sub(r"[^a-z0-9.]+", "-", str(value).lower()).strip("-.") for value in values]
    if len(set(slugs)) < len(slugs) or not all(0 < len(slug) <= 20 for slug in slugs):
        slugs = [str(place + 1) for place in range(len(values))]
    return [f"{study}-{slug}" for slug in slugs]


def with_setting(settings: Any, path: list[str], value: Any) -> Any:
    """A copy of the settings with the value at that path."""
    if not path:
        return value
    step, *rest = path
    if isinstance(settings, list):
        names = [name for entry in settings if (name := _name(entry))]
        if step not in names and not (step == "*" and names):
            raise UserError(f'no method "{step}". {suggestion(step, names)}')
        return [
            with_setting(entry, rest, value) if step in ("*", _name(entry)) else entry
            for entry in settings
        ]
    inner = settings if isinstance(settings, dict) else {}
    return inner | {step: with_setting(inner.get(step), rest, value)}
