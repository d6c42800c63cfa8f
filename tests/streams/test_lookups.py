"""With `[memory]`, pages are looked up in turns, so that they hold up no other task."""

import weakref

from msgspec.structs import replace

from polyvote_streams.agent.partition import Offsets, Partition, Record
from polyvote_streams.tasks.look_ahead import LookAhead
from polyvote_streams.tasks.pool import Pool
from polyvote_text.source import Source
from tests.support.machine import encoded, rules_for

PAGE = (b"bulk", encoded("<p>" + "some words " * 5000, format="html"))


class Approving:
    """Has a translation of everything, and notes what it is given."""

    def __init__(self):
        self.offsets = []

    def take_in(self, _task, entry):
        self.offsets.append(entry.offset)
        return replace(entry, approved="approved") if entry.translation is None else entry


class Owner:
    """A partition that has read the requests from `start`, and whose steps are written."""

    def __init__(self, requests, table=(), epoch=1, start=0):
        self.recall, self.table, self.results = Approving(), dict(table), []
        self.partition = Partition(
            rules_for(),
            self.table,
            0,
            epoch,
            Offsets(start, 0),
            Pool(),
            LookAhead(rules_for()),
            self.recall,
        )
        self.partition.recover(list(self.table), len(requests))
        for offset in range(start, len(requests)):
            self.partition.read_request(Record(offset, *requests[offset]), 0)

    def step(self):
        """Return the offset of the requests that may be committed."""
        step = self.partition.step(0)
        self.table |= step.table.chunks | step.table.headers
        self.results += [(each.result.task, each.result.sequence) for each in step.outbox.results]
        return step.offsets.requests

    def finish(self):
        while self.partition.has_work:
            self.step()


def test_a_step_looks_up_one_heavy_page_and_other_tasks_go_first():
    others = [(b"chat", encoded("Hello")), (b"post", encoded("<p>Hello", format="html"))]
    owner = Owner([*[PAGE] * 8, (b"bulk", encoded("The end")), *others])
    assert (owner.partition.backlog, owner.partition.held_bytes > 400_000) == (11, True)
    owner.step()
    assert {("chat", 0), ("post", 0)} <= set(owner.results)
    assert owner.recall.offsets == [9, 10, 0]
    owner.finish()
    assert [sequence for task, sequence in owner.results if task == "bulk"] == list(range(9))
    assert owner.recall.offsets[2:] == list(range(9))
    assert (owner.step(), owner.partition.held_bytes) == (11, 0)


def test_lookups_and_votes_take_the_steps_in_turn():
    owner = Owner([PAGE] * 3)
    progress = []
    for _ in range(6):
        owner.step()
        progress.append((len(owner.recall.offsets), len(owner.results)))
    assert progress == [(1, 0), (1, 1), (2, 1), (2, 2), (3, 2), (3, 3)]


def test_a_successor_reads_again_the_pages_that_were_not_looked_up():
    requests = [*[PAGE] * 4, (b"chat", encoded("Hello"))]
    owner = Owner(requests)
    assert owner.step() == 1
    successor = Owner(requests, owner.table, epoch=2, start=1)
    successor.finish()
    expected = [*(("bulk", sequence) for sequence in range(4)), ("chat", 0)]
    assert sorted(owner.results + successor.results) == expected
    assert successor.recall.offsets == [1, 2, 3]


def test_feedback_approves_after_its_tasks_pages_and_before_any_later_request():
    feedback = (b"bulk", encoded("Hello", type="feedback", translation="Hallo"))
    owner = Owner([PAGE, PAGE, feedback, (b"chat", encoded("Hello")), PAGE, PAGE])
    assert owner.recall.offsets == [0, 1, 2, 3]
    owner.finish()
    assert owner.recall.offsets == list(range(6))


def test_a_looked_up_text_is_held_for_its_step_and_not_while_it_waits():
    owner = Owner([])
    owner.recall.take_in = lambda _task, entry: entry
    owner.partition.read_request(Record(0, b"chat", encoded("Nobody answers this.")), 0)
    source = weakref.ref(Source.of("Nobody answers this."))
    assert source() is not None
    owner.step()
    assert (source(), owner.partition.backlog) == (None, 1)
