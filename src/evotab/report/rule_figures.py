"""What the tables of crisp and of fuzzy rules have in common."""

import pandas as pd

from evotab.evaluation.facts import RuleFacts
from evotab.report.results import StudyResults


def rule_figures(rules: pd.DataFrame) -> pd.DataFrame:
    """Each rule, with its scores on the training rows and on the held-out rows."""
    columns = {"Rule": rules["rule"]}
    for measure in ("confidence", "coverage", "lift"):
        columns[measure.capitalize()] = rules[measure]
        columns[f"Held-out {measure}"] = rules[f"held_out_{measure}"]
    return pd.DataFrame(columns)


def rule_rows_note(results: StudyResults) -> str:
    """A sentence that says which rows the printed rules come from."""
    facts = RuleFacts.of(results.records["rules"])
    which = "The saved rules" if results.study.save_models else "The first split's rules"
    return (
        f"{which} were found on {facts.training_rows:,} rows, "
        f"with {facts.held_out_rows:,} held out."
    )
