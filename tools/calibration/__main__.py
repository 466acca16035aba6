"""`python -m tools.calibration`: fit the clustering's scorers, and replace the stored ones."""

import json
from pathlib import Path

from threadpoolctl import threadpool_limits

from evotab.clustering import scorers
from evotab.files import write_text
from tools.calibration.fit import calibrate

with threadpool_limits(1):
    fitted = {name: scorer.to_dict() for name, scorer in calibrate().items()}
text = json.dumps(fitted, separators=(",", ":"))
write_text(Path(scorers.__file__).with_name(scorers.FILE), f"{text}\n")
