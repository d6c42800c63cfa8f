"""What a dispatcher hands to its runner."""

from collections import defaultdict
from dataclasses import dataclass, field

from polyvote_schemas.work import Job
from polyvote_streams.tasks.pending import EncodedResult, LearnedFeedback
from polyvote_streams.tasks.pool import PoolKey


@dataclass
class Outbox:
    """What the runner must send on: jobs by system, results, and feedback that is learned.

    `marks` has, by system, the time of a mark to send behind its jobs. `withdrawn` has the offsets
    of requests that have ended without it. `held_tasks` have a new `down_since` to store.
    """

    jobs: defaultdict[str, list[Job]] = field(default_factory=lambda: defaultdict(list))
    results: list[EncodedResult] = field(default_factory=list)
    # These come again among `results` when they are settled, with `has_left`.
    early_results: list[EncodedResult] = field(default_factory=list)
    feedback: list[LearnedFeedback] = field(default_factory=list)
    marks: dict[str, float] = field(default_factory=dict)
    withdrawn: dict[str, list[int]] = field(default_factory=dict)
    held_tasks: set[str] = field(default_factory=set)

    def results_to_send(self) -> list[EncodedResult]:
        return [each for each in self.results if not each.has_left] + self.early_results

    def tasks(self) -> set[str]:
        """The tasks that have settled something."""
        return {each.result.task for each in self.results} | {each.task for each in self.feedback}

    def taught_keys(self) -> set[PoolKey]:
        """The keys of the pool that these elections have added to."""
        keys = {PoolKey.of(each.entry, each.pair) for each in self.results if each.pair}
        return keys | {PoolKey.of(each.entry, each.pair) for each in self.feedback if each.pair}
