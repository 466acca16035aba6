"""Crisp class rules and fuzzy rule sets, on every split."""

from dataclasses import replace
from functools import partial
from typing import Any

from evotab.data.splits import Split
from evotab.evaluation.facts import RuleFacts, TableFacts
from evotab.evaluation.record import Outcome
from evotab.rules.conditions import columns_of
from evotab.rules.settings import AllRules, CrispSettings, RuleMethod
from evotab.stages.job import Job, Steps
from evotab.stages.rule_fronts import affordable_splits, crisp_method, mine_split
from evotab.stages.rule_sets import fit_split, fuzzy_method
from evotab.stages.task_groups import grouped_steps

FEWEST_ROWS = 20


def steps(job: Job) -> Steps:
    methods, dataset, notes = job.parse(list[RuleMethod]), job.dataset, []
    if dataset.targets.columns.empty:
        return Steps.skipped("Rule mining was skipped, because the study has no target.")
    if len(dataset) < FEWEST_ROWS:
        reason = f"it needs {FEWEST_ROWS} rows, and the table has {len(dataset)} rows"
        return Steps.skipped(f"Rule mining was skipped: {reason}.")
    if not dataset.classes and not all(isinstance(one, CrispSettings) for one in methods):
        methods = [method for method in methods if isinstance(method, CrispSettings)]
        notes.append("Fuzzy rule sets were skipped: they predict classes, not numbers.")

    columns, dates = columns_of(dataset.inputs), TableFacts.of(job.record_of("prepare")).dates

    def task(method: RuleMethod, split: Split) -> Any:
        if isinstance(method, CrispSettings):
            return mine_split(job, method, split, columns, dates)
        return fit_split(job, method, split, columns, dates)

    saved = [_split_for_saving(job)] if job.save_models else []
    tasks = {
        method.name: [
            partial(task, method, split)
            for split in affordable_splits(dataset, method, job.splits) + saved
        ]
        for method in methods
    }

    def gather(runs: dict[str, list[Any]]) -> Outcome:
        # The rules that are printed are the ones that are saved.
        shown = {name: results.pop() if saved else results[0] for name, results in runs.items()}
        enumerated = next((runs[one.name] for one in methods if isinstance(one, AllRules)), [])
        records = [
            crisp_method(job, method, runs[method.name], shown[method.name], enumerated)
            if isinstance(method, CrispSettings)
            else fuzzy_method(job, method, runs[method.name], shown[method.name])
            for method in methods
        ]
        split = saved[0] if saved else job.splits[0]
        facts = RuleFacts(training_rows=len(split.train), held_out_rows=len(split.test))
        return Outcome(methods=records, notes=notes, facts=facts)

    return grouped_steps(tasks, gather)


def _split_for_saving(job: Job) -> Split:
    """Saved rules are not fitted on the validation rows, so that each has held-out scores."""
    whole = job.whole
    return replace(whole, train=whole.fitting, test=whole.validation, validation=whole.test)
