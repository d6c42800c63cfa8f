"""Who takes part in a test set's trial, and what is known of them beforehand."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from polyvote._evaluation.sets import TaskSet
from polyvote_schemas.ecosystem import Ecosystem, RecordedSystem, System, Voting
from polyvote_schemas.languages import closest_pair
from polyvote_schemas.priors import PriorsKey
from polyvote_streams.voting.calibration import calibrated

_log = logging.getLogger("polyvote")


def without_namesake(task: TaskSet) -> TaskSet:
    """The paper's protocol: no system is in the task's domain."""
    return replace(task, outputs={n: lines for n, lines in task.outputs.items() if n != task.name})


def with_subset(task: TaskSet, size: int, seed: int) -> TaskSet:
    random = Random(f"{seed}:{task.label}")
    kept = random.sample(list(task.outputs), min(size, len(task.outputs)))
    return replace(task, outputs={n: lines for n, lines in task.outputs.items() if n in kept})


def ecosystem_for(task: TaskSet, voting: Voting, file: Ecosystem | None = None) -> Ecosystem:
    """The set's systems, with the cost, domain text and priors that the file gives their names."""
    systems: dict[str, System] = {}
    for name in task.outputs:
        listed = file.systems.get(name) if file else None
        systems[name] = RecordedSystem(
            pairs=(str(task.pair),),
            source="",
            output="",
            cost=listed.cost if listed else 1,
            domain_text=listed.domain_text if listed else None,
        )
    priors = {}
    if file:
        pair = closest_pair(*task.pair, file.systems_by_pair())
        for written, table in file.priors.items():
            key = PriorsKey.parse(written)
            if key.pair == pair:
                present = {name: prior for name, prior in table.items() if name in systems}
                priors[str(PriorsKey(task.pair, key.domain))] = present
    return Ecosystem(voting=voting, systems=systems, priors=priors)


def priors_from_others(
    task: TaskSet, tasks: Sequence[TaskSet], lines: int
) -> dict[str, dict[str, float]]:
    """Calibrate on the first lines of the pair's other sets. No reference is read."""
    sample = [
        (text, {name: other.outputs[name][line] for name in task.outputs if name in other.outputs})
        for other in tasks
        if other.pair == task.pair and other.name != task.name
        for line, text in enumerate(other.source[:lines])
    ]
    priors = calibrated(sample, task.pair.target)
    if not priors:
        _log.warning("%s gets no priors: no other task has three of its systems", task.label)
    return {str(task.pair): priors}
