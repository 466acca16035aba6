"""From config files to validated studies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from evotab.config.figures import Style
from evotab.config.source import Place, read_yaml
from evotab.config.study import Study
from evotab.config.variants import Plain, extend, with_setting
from evotab.errors import UserError, suggestion
from evotab.files import checksum
from evotab.settings import Settings

DATA_FILES = (("table", "file"), ("splits", "test_file"))


class ConfigFile(Settings):
    """The top of a config file."""

    studies: list[Any] = []
    """Each entry is a study, or the path of another config file whose studies to include."""
    style: Style = Style()
    """The look of the figures."""


@dataclass(frozen=True)
class Config:
    studies: dict[str, Study]
    """By name. The variants of a sweep are studies of their own."""
    style: Style
    files: frozenset[Path]
    """The config files that it was read from."""
    places: dict[str, Place]
    """Where each study is written, by its name."""

    @cached_property
    def checksums(self) -> dict[Path, str]:
        """Of those files, and of every table."""
        tables = {file for study in self.studies.values() for file in data_files(study)}
        return {file: checksum(file) for file in sorted(self.files | tables)}

    @property
    def papers(self) -> list[str]:
        return list(dict.fromkeys(study.paper for study in self.studies.values() if study.paper))


def data_files(study: Study) -> list[Path]:
    named = (getattr(getattr(study, section), key, None) for section, key in DATA_FILES)
    return [Path(file) for file in named if file]


def load_config(files: Sequence[Path], overrides: Mapping[str, Any] | None = None) -> Config:
    """A later file's keys replace an earlier one's, and `overrides` replace those."""
    tops = [(file, read_config_file(file)) for file in files]
    if overrides:
        try:
            tops.append((files[-1], Place(files[-1]).validate(ConfigFile, dict(overrides))))
        except UserError as error:
            raise UserError(f"--config: {str(error).split(': ', 1)[1]}") from None
    file, top = next((t for t in reversed(tops) if t[1].studies), tops[-1])
    if not top.studies:
        raise UserError(f"{file} lists no `studies`.")
    styles = [top.style for _, top in tops if "style" in top.model_fields_set]
    entries = list(_entries(file, top, ()))
    read = frozenset(path.resolve() for path in (*files, *(place.file for place, _ in entries)))
    studies, places = _studies(entries)
    return Config(studies, styles[-1] if styles else Style(), read, places)


def passed_config(passed: Mapping[str, Any], file: Path | None) -> Config:
    """From another workflow, whose own keys are left alone. file: where it is, if known."""
    place = Place(file or Path("the passed config"))
    top = place.validate(ConfigFile, {k: passed[k] for k in ConfigFile.model_fields if k in passed})
    if not top.studies:
        raise UserError(f"{place.file} lists no `studies`.")
    entries = list(_entries(place.file, top, ()))
    read = frozenset(place.file.resolve() for place, _ in entries if place.file.is_file())
    studies, places = _studies(entries)
    return Config(studies, top.style, read, places)


def read_config_file(file: Path) -> ConfigFile:
    return Place(file).validate(ConfigFile, read_yaml(file))


def _entries(file: Path, top: ConfigFile, within: tuple[Path, ...]) -> Iterator[tuple[Place, Any]]:
    """Every study as it is written, with its place."""
    within = (*within, file.resolve())
    for number, entry in enumerate(top.studies):
        place = Place(file, ("studies", number))
        if not isinstance(entry, str):
            yield place, entry
            continue
        included = _existing(entry, place)
        if included in within:
            raise place.error(f"{entry} includes itself.")
        yield from _entries(included, read_config_file(included), within)


def _studies(entries: list[tuple[Place, Any]]) -> tuple[dict[str, Study], dict[str, Place]]:
    written: dict[str, Plain] = {}
    studies: dict[str, Study] = {}
    places: dict[str, Place] = {}
    for place, entry in entries:
        settings = _inherit(_anchor_files(entry, place), written, place)
        study = place.validate(Study, settings)
        written[study.name] = settings
        for each in (*_variants(study, settings, place), study):
            if studies.setdefault(each.name, each) is not each:
                raise place.inside("name").error(f'two studies are named "{each.name}".')
            places[each.name] = place
    return studies, places


def _anchor_files(entry: Any, place: Place) -> Any:
    """Data files are named relative to the config file that names them."""
    for section, key in DATA_FILES:
        settings = entry.get(section) if isinstance(entry, dict) else None
        if isinstance(settings, dict) and settings.get(key):
            found = _existing(str(settings[key]), place.inside(section, key))
            entry = with_setting(entry, [section, key], str(found))
    return entry


def _existing(name: str, place: Place) -> Path:
    path = (place.file.parent / Path(name).expanduser()).resolve()
    if not path.is_file():
        near = [other.name for other in path.parent.glob("*") if other.is_file()]
        hint = suggestion(path.name, near) if near else "If it has moved, give its new path here."
        raise place.error(f"there is no file {path}. {hint}")
    return path


def _inherit(entry: Any, written: dict[str, Plain], place: Place) -> Any:
    if not isinstance(entry, dict) or not entry.get("extends"):
        return entry
    parent = str(entry["extends"])
    if parent not in written:
        hint = suggestion(parent, written)
        raise place.inside("extends").error(f'no earlier study is named "{parent}". {hint}')
    return extend(written[parent], entry)


def _variants(study: Study, settings: Plain, place: Place) -> Iterator[Study]:
    if not study.sweep:
        return
    setting, values = study.sweep.setting, study.sweep.values
    for name, value in zip(study.variants, values, strict=True):
        title = f"{study.title or study.name}: {setting} = {value}"
        variant = settings | {"name": name, "title": title, "sweep": None}
        try:
            variant = with_setting(variant, setting.split("."), value)
        except UserError as error:
            raise place.inside("sweep", "setting").error(str(error)) from None
        yield place.validate(Study, _anchor_files(variant, place))
