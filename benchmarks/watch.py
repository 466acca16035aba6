"""Running a command while watching the time and memory of every process that it starts."""

import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile

import psutil

SECONDS_BETWEEN_LOOKS = 0.05
JOB = re.compile(r"-m evotab\.stages results/(?:\S+/)?(\w+)/(?:record\.json|\.part-\d+) ")


@dataclass
class Cost:
    seconds: float = 0.0
    cpu: float = 0.0
    megabytes: float = 0.0


@dataclass
class Watched(Cost):
    """The whole command; its megabytes are the peak of all its processes together."""

    said: str = ""
    processes: list[tuple[str, Cost]] = field(default_factory=list)
    """Each job by its stage, the MLflow writer as `tracking`, and the command itself as `main`."""

    def of(self, role: str) -> Cost:
        costs = [cost for name, cost in self.processes if name == role]
        peak = max((cost.megabytes for cost in costs), default=0.0)
        return Cost(sum(c.seconds for c in costs), sum(c.cpu for c in costs), peak)


def watch(program: str, *arguments: object, cwd: Path, **environment: str) -> Watched:
    command = [str(Path(sys.executable).with_name(program)), *map(str, arguments)]
    whole, seen = Watched(), {}
    with TemporaryFile() as log:
        began = time.perf_counter()
        root = psutil.Popen(command, cwd=cwd, env=os.environ | environment, stdout=log, stderr=log)
        while root.poll() is None:
            whole.megabytes = max(whole.megabytes, _look(root, seen))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                root.wait(SECONDS_BETWEEN_LOOKS)
        whole.seconds = time.perf_counter() - began
        log.seek(0)
        whole.said = log.read().decode()
    if root.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{whole.said[-2000:]}")
    whole.processes = [(role, cost) for role, cost, _ in seen.values()]
    whole.cpu = sum(cost.cpu for _, cost in whole.processes)
    return whole


def _look(root: psutil.Popen, seen: dict[int, tuple[str, Cost, float]]) -> float:
    """Update each process's cost, and return the megabytes that they hold now."""
    held = 0.0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error), process.oneshot():
                if process.pid not in seen and (role := _role(process, root)):
                    seen[process.pid] = role, Cost(), time.perf_counter()
                if process.pid in seen:
                    _, cost, began = seen[process.pid]
                    megabytes = process.memory_info().rss / 1e6
                    cost.seconds = time.perf_counter() - began
                    cost.cpu = sum(process.cpu_times()[:2])
                    cost.megabytes = max(cost.megabytes, megabytes)
                    held += megabytes
    return held


def _role(process: psutil.Process, root: psutil.Popen) -> str | None:
    words = process.cmdline()
    line = " ".join(words)
    if process.pid == root.pid:
        return "main"
    if "-c" in words:
        return None
    job = JOB.search(line)
    return job[1] if job else "tracking" if "tracking.follower" in line else None
