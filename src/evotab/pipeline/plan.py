"""The jobs that a config asks for, each with the order that its process will read."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from evotab.config.loading import DATA_FILES, Config, data_files
from evotab.config.variants import with_setting
from evotab.errors import UserError
from evotab.pipeline.sources import portable
from evotab.pipeline.stages import ALL_STAGES, FIGURES, STAGES
from evotab.pipeline.versions import code_hash, library_versions
from evotab.stages.order import Order

# Below this, a job is too short to gain from threads, and stages run side by side instead.
LARGE_TABLE_BYTES = 500_000
# Past this, starting another process to draw figures costs more than it saves.
MOST_DRAWING = 4
OTHER_RULES = ("all", "figure", "paper_report")


@dataclass(frozen=True)
class PlannedJob:
    order: Order
    parts: int = 1
    table_bytes: int = 0

    @property
    def folder(self) -> str:
        """Relative to results/."""
        return Path(self.order.study, self.order.stage).as_posix()

    @property
    def fingerprint(self) -> str:
        return self.order.fingerprint

    @property
    def is_large(self) -> bool:
        return "prepare" in ALL_STAGES[self.order.stage].after and (
            self.table_bytes > LARGE_TABLE_BYTES
        )

    def threads(self, cores: int, plan: "Plan") -> int:
        """Its share of the cores, which stages side by side use better than threads do."""
        stage = ALL_STAGES[self.order.stage]
        if stage is FIGURES:
            studies = sum(job.order.stage == self.order.stage for job in plan.values())
            return min(math.ceil(cores / studies), MOST_DRAWING)
        if not stage.divisible or self.parts > 1 or not self.is_large:
            return 1
        first = [f"{self.order.study}/prepare"]
        side_by_side = sum(list(job.order.after) == first for job in plan.values())
        return math.ceil(cores * max(1 / side_by_side, stage.least_share))

    def memory_mb(self) -> int:
        # A compressed table takes some twenty times its file's size once it is encoded.
        return ALL_STAGES[self.order.stage].memory_mb + self.table_bytes // 50_000


Plan = dict[str, PlannedJob]
"""By folder, each job after those that it reads."""


def make_plan(config: Config, workdir: Path) -> Plan:
    plan: Plan = {}
    variants = {name for study in config.studies.values() for name in study.variants}

    def add(job: PlannedJob) -> None:
        plan[job.folder] = job

    def order(study: str, stage: str, after: list[str], tables: list[Path], **rest: Any) -> Order:
        provenance = {"code": code_hash(stage), "seed": str(rest.get("seed", 0))}
        if tables:
            provenance["table_checksum"] = " ".join(config.checksums[file] for file in tables)
        return Order(
            study=study,
            stage=stage,
            provenance=provenance | library_versions(),
            tables=[portable(file, workdir) for file in tables],
            after={folder: plan[folder].fingerprint for folder in after if folder in plan},
            **rest,
        )

    for study in config.studies.values():
        tables = data_files(study)
        size = sum(table.stat().st_size for table in tables)
        for name, stage in STAGES.items():
            if not study.sweep and (settings := stage.settings(study)):
                after = [f"{study.name}/{earlier}" for earlier in stage.after]
                own = {"seed": study.seed, "save_models": study.save_models and stage.divisible}
                plain = _portable(settings, workdir)
                made = order(study.name, name, after, tables, settings=plain, **own)
                parts = max(study.jobs, stage.pieces if size > LARGE_TABLE_BYTES else 1)
                add(PlannedJob(made, parts if stage.divisible else 1, size))
        if study.name not in variants:
            names = study.variants or [study.name]
            after = [f"{name}/{stage}" for name in names for stage in STAGES]
            sources = [folder for folder in after if folder in plan]
            shown = {"study": _portable(study, workdir), "style": config.style, "sources": sources}
            made = order(study.name, "figures", after, tables, settings=shown, seed=study.seed)
            add(PlannedJob(made, table_bytes=size))

    for paper in (*papers(config), None):
        studies = [study for study in config.studies.values() if paper in (None, study.paper)]
        names = [study.name for study in studies]
        sources = [folder for folder, job in plan.items() if job.order.study in names]
        told = {"studies": [_portable(study, workdir) for study in studies], "sources": sources}
        home = f"papers/{paper}" if paper else ""
        add(PlannedJob(order(home, "report", sources, [], settings=told)))
    return plan


def papers(config: Config) -> list[str]:
    names = list(dict.fromkeys(study.paper for study in config.studies.values() if study.paper))
    for name in names:
        if name.removeprefix("all_").removesuffix("_part") in (*ALL_STAGES, *OTHER_RULES):
            raise UserError(f"`paper: {name}` is the name of a rule. Give the paper another.")
    return names


def _portable(settings: Any, workdir: Path) -> Any:
    """As plain data, with files inside the working folder named so that it can be moved."""
    plain = to_jsonable_python(settings)
    for section, key in DATA_FILES if isinstance(plain, dict) else ():
        if file := (plain.get(section) or {}).get(key):
            plain = with_setting(plain, [section, key], portable(Path(file), workdir))
    return plain
