"""What the workflow hands to a stage's process, and the files that they both know."""

from typing import Any

from evotab.evaluation.record import Stored

ORDER = ".order.json"
LOG = "stage.log"
CAUSE = "error.txt"


class Order(Stored):
    """All that a job's results depend on. It travels as a file, so users' text meets no shell."""

    study: str
    stage: str
    seed: int = 0
    settings: Any
    save_models: bool = False
    provenance: dict[str, str]
    after: dict[str, str]
    """The fingerprint of each job whose outputs it reads, by folder."""
