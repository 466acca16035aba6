"""Fit the clustering's judges on generated tables: `python -m evotab.stages.calibrate OUTPUT`."""

import json
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from evotab.clustering.calibration.fit import calibrate
from evotab.files import write_text

if __name__ == "__main__":
    with threadpool_limits(1):
        judges = {name: judge.to_dict() for name, judge in calibrate().items()}
    write_text(Path(sys.argv[1]), json.dumps(judges, separators=(",", ":")) + "\n")
