"""Starting the workflow in a folder of the user's."""

from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from evotab.runner.spec import RESULTS

PACKAGE = Path(__file__).parents[1]
WORKFLOW_LOG = "workflow.log"


def workflow_home() -> Path:
    """The folder of the Snakefile: in the wheel or, in a checkout, its root."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def run_workflow(config: Path, workdir: Path, cores: int) -> bool:
    """Snakemake runs in this process, so that it ends when this does. Its talk goes to a log."""
    from snakemake.cli import args_to_api, parse_args

    arguments = [
        *("--snakefile", workflow_home() / "Snakefile"),
        # Left to itself, Snakemake would prefer a profile in the user's folder.
        *("--workflow-profile", workflow_home() / "profiles" / "default" / "config.yaml"),
        *("--directory", workdir, "--configfile", config, "--cores", cores, "--keep-going"),
    ]
    with (
        (workdir / RESULTS / WORKFLOW_LOG).open("w", encoding="utf-8") as log,
        redirect_stdout(log),
        redirect_stderr(log),
    ):
        parser, parsed = parse_args([str(argument) for argument in arguments])
        return bool(args_to_api(parsed, parser))
