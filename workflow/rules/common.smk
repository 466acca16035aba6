# Each rule hands its job to a warm worker, which runs the module of the same name in
# src/evotab/stages/. Outputs are marked `update`, so that Snakemake leaves the old files in place
# until the job has replaced them.
import atexit
import math
import sys
import time
from pathlib import Path

from evotab.config.loading import data_files, load_config, passed_config
from evotab.errors import UserError, suggestion
from evotab.runner import workers
from evotab.runner.stages import STAGES
from evotab.runner.workflow import Runner
from evotab.startup import require_cpp_runtime
from evotab.tracking.follower import follower

# Below this, a stage is too short to gain from threads, and stages run side by side instead.
LARGE_TABLE_BYTES = 500_000
HOME = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).parents[1]
# Also when another Snakefile includes this one.
IS_MODULE = not HOME.samefile(workflow.basedir)


wildcard_constraints:
    study=r"[a-z0-9][a-z0-9._-]*",


def read_config():
    if IS_MODULE:
        files = workflow.configfiles if config is workflow.config else []
        return passed_config(config, Path(files[-1]) if files else None)
    files = workflow.overwrite_configfiles or [HOME / "config" / "config.yaml"]
    return load_config([Path(file) for file in files], workflow.config_settings.config)


try:
    require_cpp_runtime()
    runner = Runner(workflow, read_config(), follower(Path.cwd().resolve()), IS_MODULE)
except UserError as error:
    sys.exit(f"Error: {error}")
# Snakemake skips `onsuccess` in a module, and when there is nothing to do.
atexit.register(runner.finish)


def by_content(spec, files):
    """Copies and backups change files' dates, so those don't count while the fingerprint holds."""
    return files if spec.folder in runner.outdated else [ancient(file) for file in files]


def job(stage, wildcards):
    return runner.spec(Path(wildcards.get("study", ""), stage).as_posix())


def table_bytes(study):
    return sum(file.stat().st_size for file in data_files(runner.config.studies[study]))


def shard_count(spec):
    """Clustering a large table is cut into short jobs, which let the cores finish together."""
    if spec.stage not in STAGES or spec.stage == "prepare":
        return 1
    is_long = spec.stage == "clusters" and table_bytes(spec.study) > LARGE_TABLE_BYTES
    return max(runner.config.studies[spec.study].jobs, 6 if is_long else 1)


def earlier_records(spec):
    runner.add_to_graph(spec)
    files = [f"results/{folder}/record.json" for folder in spec.after]
    # Snakemake deletes only the files in its graph. Thousands of them would slow every other command.
    if any(word.startswith("--delete-all") for word in sys.argv):
        files += [file for folder in spec.after for file in runner.written(folder)]
    return by_content(spec, files)


def tables(wildcards):
    spec = job("prepare", wildcards)
    # Snakemake fails a job whose input is dated in the future. Its checksum still counts.
    files = [file for file in spec.tables if Path(file).stat().st_mtime < time.time()]
    return [*by_content(spec, files), *earlier_records(spec)]


def dataset(stage):
    def files(wildcards):
        names = ("dataset.parquet", "splits.npz")
        paths = [f"results/{wildcards.study}/prepare/{name}" for name in names]
        return by_content(job(stage, wildcards), paths)

    return files


def figures_record(wildcards):
    spec = job("figures", wildcards)
    runner.add_to_graph(spec)
    return by_content(spec, [f"results/{spec.folder}/record.json"])


def records(stage):
    """Those of the stages that it follows. They name the files of each method."""
    return lambda wildcards: earlier_records(job(stage, wildcards))


def shards(stage):
    def files(wildcards):
        spec = job(stage, wildcards)
        return [file.as_posix() for file in spec.shard_files(shard_count(spec))]

    return files


def threads_for(stage, least_fraction=0):
    """On a large table, the stages that read it divide the cores among them."""

    def count(wildcards):
        spec = job(stage, wildcards)
        if table_bytes(spec.study) <= LARGE_TABLE_BYTES or shard_count(spec) > 1:
            return 1
        first = [f"{spec.study}/prepare"]
        side_by_side = sum(list(other.after) == first for other in runner.plan.values())
        return math.ceil(workflow.cores * max(1 / side_by_side, least_fraction))

    return count


def drawing_processes(wildcards):
    """Past four, starting another costs more than it saves."""
    studies = sum(spec.stage == "figures" for spec in runner.plan.values())
    return min(math.ceil(workflow.cores / studies), 4)


def memory(megabytes):
    """A compressed table takes some twenty times its file's size once it is encoded."""
    return lambda wildcards: megabytes + table_bytes(wildcards.study) // 50_000


def require_written(file):
    if not Path(file).is_file():
        written = [Path(one).name for one in runner.written(Path(file).parent.relative_to("results"))]
        workers.fail(file, f"Its stage wrote no such file. {suggestion(Path(file).name, written)}")
