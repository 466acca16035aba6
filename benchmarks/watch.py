"""Running a command while watching the time and memory of every process that it starts."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SECONDS_BETWEEN_LOOKS = 0.05


@dataclass
class Cost:
    cpu: float = 0.0
    megabytes: float = 0.0


@dataclass
class Watched(Cost):
    """The whole command; its megabytes are the peak of all its processes together."""

    seconds: float = 0.0
    said: str = ""
    roles: dict[str, Cost] = field(default_factory=lambda: defaultdict(Cost))
    """Each stage, the MLflow writer as `tracking`, and the command itself as `main`."""
    workers: set[int] = field(default_factory=set)


def watch(program: str, *arguments: object, cwd: Path, look: bool = True, **variables) -> Watched:
    """look: False only times it, since looking takes a few hundredths of a core."""
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    whole, counted = Watched(), defaultdict(float)
    with TemporaryFile() as log:
        began = time.perf_counter()
        root = psutil.Popen(command, cwd=cwd, env=os.environ | variables, stdout=log, stderr=log)
        while look and root.poll() is None:
            _look(root, whole, counted)
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                root.wait(SECONDS_BETWEEN_LOOKS)
        root.communicate()
        whole.seconds = time.perf_counter() - began
        log.seek(0)
        whole.said = log.read().decode()
    if root.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{whole.said[-2000:]}")
    whole.cpu = sum(counted.values())
    return whole


def _look(root: psutil.Popen, whole: Watched, counted: dict[int, float]) -> None:
    """Charge each process's CPU time since the last look to what it is doing now."""
    held = 0.0
    with suppress(psutil.Error):
        for process in (root, *root.children()):
            with suppress(psutil.Error), process.oneshot():
                if not (role := _role(process, root)):
                    continue
                if role not in ("main", "tracking"):
                    whole.workers.add(process.pid)
                cost, cpu = whole.roles[role], sum(process.cpu_times()[:2])
                megabytes = process.memory_info().rss / 1e6
                cost.cpu += cpu - counted[process.pid]
                cost.megabytes = max(cost.megabytes, megabytes)
                counted[process.pid] = cpu
                held += megabytes
    whole.megabytes = max(whole.megabytes, held)


def _role(process: psutil.Process, root: psutil.Popen) -> str | None:
    if process.pid == root.pid:
        return "main"
    words = process.cmdline()
    if "evotab.tracking.follower" in words:
        return "tracking"
    if "evotab.runner.worker" in words:
        # A worker's errors go to the log in its present stage's folder.
        logs = (Path(file.path) for file in process.open_files() if file.path.endswith(".log"))
        return next((log.parent.name for log in logs), None)
    return None
