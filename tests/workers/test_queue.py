"""Random histories of one system's queue, with no threads and a clock of its own."""

from collections import Counter
from math import inf
from random import Random

import pytest

from polyvote_schemas.work import Job
from polyvote_workers.engines.drafts import Draft
from polyvote_workers.engines.engine import Capacity, Input
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.scheduling.queue import SystemQueue
from polyvote_workers.scheduling.waiting import JobGroup
from tests.support.careless import Scripted
from tests.workers.systems import EN_DE

WORDS = [letter * length for letter in "abc" for length in range(1, 13)]


class WordByWord(Scripted):
    """Texts share inputs, and a word that begins with "c" needs a second attempt."""

    def plan(self, source, pair, brief):
        words = source.text.split()
        outputs = yield [Input(pair, word, len(word)) for word in words]
        if hard := [Input(pair, word, len(word), 1) for word in words if word[0] == "c"]:
            yield hard
        return Draft(" ".join(outputs))


class History:
    def __init__(self, chance, capacity):
        engine = WordByWord(str.upper)
        engine.capacity = self.capacity = capacity
        self.queue = SystemQueue(LoadedSystem("s", engine, [EN_DE], is_checked=False))
        self.chance = chance
        self.now = 1
        self.jobs, self.in_hand, self.with_the_planner = [], [], []
        self.ends = Counter()

    def add(self):
        first = len(self.jobs)
        for offset in range(first, first + self.chance.choice([1, 1, 3, 12])):
            text = " ".join(self.chance.choices(WORDS, k=self.chance.choice([1, 1, 3])))
            deadline = self.now + self.chance.randint(1, 30) if self.chance.random() < 0.3 else None
            self.jobs.append(Job(offset, EN_DE, text, deadline=deadline))
        self.queue.add(JobGroup(self.jobs[first:]))

    def withdraw(self):
        withdrawn = self.queue.withdraw(lambda queued: queued.job.offset % 11 == self.now % 11)
        self.ends.update(queued.job.offset for queued in withdrawn)

    def plan(self):
        """Half a turn, so that other things happen while the planner has its translations."""
        for ended in self.queue.take_back(self.with_the_planner):
            for _, job in ended.askers:
                assert ended.answer.outcome == job.text.upper()
                self.ends[job.offset] += 1
        self.with_the_planner = self.queue.take_ready()
        for translation in self.with_the_planner:
            translation.advance()

    def start_a_batch(self):
        self.now += 1
        late = [job.offset for job in self.unfinished() if (job.deadline or inf) <= self.now]
        assert len(self.queue.drop_overdue(self.now)) == len(late)
        self.ends.update(late)
        if not self.queue.has_inputs:
            return
        batch = self.queue.take_batch(self.now, self.chance.randint(1, 3))
        sizes = [each.size for each in batch]
        assert len({each.settings for each in batch}) == 1
        if self.capacity.tokens:
            assert len(sizes) * max(sizes) <= self.capacity.tokens
        wanted = {word for job in self.unfinished() for word in job.text.split()}
        assert wanted.issuperset(each.content for each in batch)
        self.in_hand.append(batch)
        all_in_hand = [each for batch in self.in_hand for each in batch]
        assert len(set(all_in_hand)) == len(all_in_hand)

    def end_a_batch(self):
        if self.in_hand:
            batch = self.in_hand.pop(self.chance.randrange(len(self.in_hand)))
            self.queue.selection.pace.record(sum(each.size for each in batch), len(batch))
            self.queue.fill({each: each.content.upper() for each in batch})

    def unfinished(self):
        return [job for job in self.jobs if job.offset not in self.ends]


@pytest.mark.parametrize("capacity", [Capacity(), Capacity(1, 1, 30)])
@pytest.mark.parametrize("seed", range(15))
def test_every_job_ends_once_and_every_batch_is_wanted_and_fits(seed, capacity):
    history = History(Random(seed), capacity)
    serving = [history.plan, history.start_a_batch, history.end_a_batch]
    steps = [history.add, history.withdraw, *serving]
    for step in history.chance.choices(steps, [3, 1, 4, 4, 4], k=200):
        step()
    for step in serving * 100:
        step()
    assert history.ends == Counter(range(len(history.jobs)))
    assert (history.queue.has_inputs, history.queue.has_ready) == (False, False)
