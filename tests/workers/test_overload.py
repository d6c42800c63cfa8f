from types import SimpleNamespace

import pytest

from polyvote_schemas.work import Job
from polyvote_workers.scheduling.triage import Triage
from polyvote_workers.service.backlog import Backlog
from tests.workers.systems import EN_DE


class Served:
    """A worker that decodes ten texts a second, on a clock of its own."""

    def __init__(self):
        self.now = 0.0
        self.decoded = []
        self._triage = Triage(lambda: self.now)

    def serve(self, jobs):
        for group in self._triage.groups(jobs):
            self.now += len(group) / 10
            self.decoded += [(jobs[n], self.now) for n in group]


def job(offset, deadline=None):
    return Job(offset, EN_DE, "ten letters", deadline=deadline)


@pytest.mark.parametrize("arrivals_per_second", [5, 20, 100])
def test_an_overloaded_worker_still_meets_most_of_the_deadlines_that_it_could(arrivals_per_second):
    worker, seconds = Served(), 60
    coming = [job(n, n / arrivals_per_second + 2) for n in range(seconds * arrivals_per_second)]
    while coming:
        worker.now = max(worker.now, coming[0].deadline - 2)
        batch = [each for each in coming[:40] if each.deadline - 2 <= worker.now]
        del coming[: len(batch)]
        worker.serve(batch)
    in_time = sum(done_at <= each.deadline for each, done_at in worker.decoded)
    assert in_time >= 0.8 * seconds * min(arrivals_per_second, 10)


def test_deadlines_go_first_and_only_those_that_are_past_are_left_out():
    worker = Served()
    worker.serve([job(0), job(1, deadline=-1), job(2, deadline=5), job(3)])
    assert [each.offset for each, _ in worker.decoded] == [2, 0, 3]


def test_one_quick_batch_does_not_make_the_next_one_huge():
    backlog = Backlog()
    record = SimpleNamespace(characters=4000)
    backlog.pace([record], seconds=0)
    backlog._records.extend([record] * 100)
    assert len(backlog.take_batch()) == 2
