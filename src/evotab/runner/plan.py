"""The jobs that a config asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from evotab.config.checks import check_config
from evotab.config.loading import DATA_FILES, Config, data_files
from evotab.config.variants import with_setting
from evotab.runner.spec import JobSpec
from evotab.runner.stages import STAGES
from evotab.runner.versions import versions_of

Plan = dict[str, JobSpec]
"""By folder, each job after those that it reads."""


def make_plan(config: Config, workdir: Path) -> Plan:
    check_config(config)
    plan: Plan = {}

    def add(study: str, stage: str, after: list[str], tables: Sequence[Path], **rest: Any) -> None:
        provenance = {"seed": str(rest.get("seed", 0)), **versions_of(stage)}
        if tables:
            provenance["table_checksum"] = " ".join(config.checksums[file] for file in tables)
        spec = JobSpec(
            study=study,
            stage=stage,
            provenance=provenance,
            tables=[portable(file, workdir) for file in tables],
            after={folder: plan[folder].fingerprint for folder in after if folder in plan},
            **rest,
        )
        plan[spec.folder] = spec

    variants = {name for study in config.studies.values() for name in study.variants}
    for study in config.studies.values():
        tables = data_files(study)
        for name, stage in STAGES.items():
            if not study.sweep and (settings := stage.settings(study)):
                after = [f"{study.name}/{earlier}" for earlier in stage.after]
                own = {"seed": study.seed, "save_models": study.save_models and name != "prepare"}
                add(study.name, name, after, tables, settings=_plain(settings, workdir), **own)
        if study.name not in variants:
            names = study.variants or [study.name]
            sources = [folder for folder, spec in plan.items() if spec.study in names]
            shown = {"study": _plain(study, workdir), "style": config.style, "sources": sources}
            add(study.name, "figures", sources, tables, settings=shown, seed=study.seed)

    for paper in (*config.papers, None):
        studies = {n: study for n, study in config.studies.items() if paper in (None, study.paper)}
        sources = [folder for folder, spec in plan.items() if spec.study in studies]
        told = {"studies": [_plain(one, workdir) for one in studies.values()], "sources": sources}
        add(f"papers/{paper}" if paper else "", "report", sources, [], settings=told)
    return plan


def portable(file: Path, workdir: Path) -> str:
    """Relative if it lies in the run's folder, so that the folder can be moved."""
    return (file.relative_to(workdir) if file.is_relative_to(workdir) else file).as_posix()


def _plain(settings: Any, workdir: Path) -> Any:
    plain = to_jsonable_python(settings)
    for section, key in DATA_FILES if isinstance(plain, dict) else ():
        if file := (plain.get(section) or {}).get(key):
            plain = with_setting(plain, [section, key], portable(Path(file), workdir))
    return plain
