"""Crash an agent's partition between any two writes, on a model of Kafka's topics."""

import json
from collections import defaultdict
from itertools import permutations
from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote import PipelineError
from polyvote_schemas.ecosystem import PolicyName
from polyvote_schemas.work import Answers, Heartbeat, Mark, Tick
from polyvote_streams.agent.partition import Offsets, Partition, Record
from polyvote_streams.agent.table_format import Header, TaskKey, decode
from polyvote_streams.tasks.look_ahead import UNUSED_SHARE, LookAhead
from polyvote_streams.tasks.pool import Pool
from tests.support.machine import (
    JUDGE,
    Machine,
    answer_to,
    encoded,
    random_fields,
    random_voting,
    rules_for,
)


class Cluster:
    def __init__(self, unused_share=UNUSED_SHARE, **voting):
        self.unused_share = unused_share
        self.rules = rules_for(**voting)
        self.requests, self.candidates, self.jobs, self.results = [], [], [], []
        self.table = {}
        self.marks = []
        self.committed = Offsets(0, 0)
        self.epoch = self.clock = 0

    def take_over(self, writes=None):
        self.epoch += 1
        shared = Pool(), LookAhead(self.rules, self.unused_share)
        owner = Partition(self.rules, dict(self.table), 0, self.epoch, self.committed, *shared)
        table = owner.recover(list(self.table), len(self.requests))
        self.write(owner, self.table_writes(table), writes)
        return owner

    def step(self, owner, records=1000, writes=None):
        for offset in range(owner.next_request, len(self.requests))[:records]:
            owner.read_request(Record(offset, *self.requests[offset]), self.clock)
        for offset in range(owner.next_candidate, len(self.candidates))[:records]:
            owner.read_candidates(
                Record(offset, None, msgspec.json.encode(self.candidates[offset]))
            )
        step = owner.step(self.clock)
        sends = [(self.results, json.loads(each.json)) for each in step.outbox.results]
        sends += [(self.jobs, (s, job)) for s, jobs in step.outbox.jobs.items() for job in jobs]
        sends += [
            (self.marks, Answers(system, [], Mark(step.epoch, time, 0, 1)))
            for system, time in step.outbox.marks.items()
        ]
        self.write(owner, sends + self.table_writes(step.table), writes)
        return step.offsets

    def table_writes(self, table):
        deletions = [(key, None) for key in table.deletions]
        return [*table.chunks.items(), *table.headers.items(), *deletions]

    def write(self, owner, sends, count):
        for where, value in sends[:count]:
            if isinstance(where, list):
                where.append(value)
                continue
            for table in (self.table, owner.store._table):
                table.pop(where, None) if value is None else table.update({where: value})

    def decode(self, index):
        system, job = self.jobs.pop(index)
        self.candidates.append(Answers(system, [answer_to(system, job)]))

    def settle(self, owner, seconds=40):
        for _ in range(seconds):
            self.clock += 1
            self.candidates += [Heartbeat([], [*"abcde", JUDGE]), Tick(owner.epoch, self.clock)]
            self.committed = owner.committed = self.step(owner)
            while self.jobs:
                self.decode(0)
            # A worker returns a mark once it has answered the jobs before it.
            self.candidates += self.marks
            self.marks.clear()


def by_task(results):
    first = defaultdict(dict)
    for result in results:
        first[result["task"]].setdefault(result["receipt"], result)
    return {task: list(found.values()) for task, found in first.items()}


@given(st.randoms(use_true_random=True))
def test_crashes_and_woken_owners_lose_and_change_nothing(random):
    voting = random_voting(random) | {"window": 4}
    # So few requests earn little credit for guesses, unless the share is raised.
    cluster = Cluster(unused_share=random.choice([UNUSED_SHARE, 1]), **voting)
    oracle = Machine(unused_share=0, **voting)
    owner, frozen = cluster.take_over(), None
    for _ in range(200):
        action = random.random()
        if action < 0.2:
            task, fields = random.choice("ssst"), random_fields(random)
            cluster.requests.append((task.encode(), encoded(**fields)))
            oracle.request(task=task, **fields)
        elif action < 0.55 and cluster.jobs:
            cluster.decode(random.randrange(len(cluster.jobs)))
        elif action < 0.85:
            offsets = cluster.step(owner, random.randint(1, 6))
            cluster.committed = random.choice([cluster.committed, offsets])
        elif action < 0.9:
            frozen, owner = owner, cluster.take_over()
        elif action < 0.95 and frozen:
            cluster.step(frozen, writes=random.randrange(12))
            frozen = None
        else:
            cluster.step(owner, writes=random.randrange(8))
            cluster.take_over(writes=random.randrange(4))
            owner = cluster.take_over()
    cluster.settle(owner, seconds=60)
    oracle.answer_all()

    assert by_task(cluster.results) == by_task(json.loads(r.json) for r in oracle.encoded_results)
    cluster.settle(cluster.take_over(), seconds=1)
    assert sorted(TaskKey.parse(key)[2:] for key in cluster.table) == [
        (None, task) for task in sorted(oracle.dispatcher.tasks)
    ]
    for key, header in cluster.table.items():
        expected = oracle.dispatcher.tasks[TaskKey.parse(key).task].state
        assert decode(header, Header).state.pairs == expected.pairs


@pytest.mark.parametrize(("before", "after"), list(permutations(get_args(PolicyName), 2)))
def test_a_task_in_flight_survives_a_change_of_policy(before, after):
    cluster = Cluster(policy=before)
    feedback = encoded("text", type="feedback", translation="u v w")
    cluster.requests += [(b"task", encoded(f"text {n}") if n % 9 else feedback) for n in range(45)]
    owner = cluster.take_over()
    while len(cluster.results) < 20:
        cluster.settle(owner, seconds=1)
    cluster.rules = rules_for(policy=after)
    cluster.settle(cluster.take_over())
    results = by_task(cluster.results)["task"]
    assert [(r["sequence"], r["status"]) for r in results] == [(n, "ok") for n in range(40)]


def test_a_successor_pays_for_no_decode_again():
    cluster = Cluster()
    cluster.requests.append((b"task", encoded("text")))
    owner = cluster.take_over()
    cluster.step(owner)
    cluster.decode(0)
    cluster.committed = cluster.step(owner)
    successor = cluster.take_over()
    cluster.decode(0)
    cluster.decode(0)
    cluster.step(successor)
    assert (len(cluster.results), cluster.jobs) == (1, [])


def test_a_successor_takes_the_answers_to_its_predecessors_guesses():
    cluster = Cluster(policy="voting-2-audit")
    cluster.requests += [(b"task", encoded(f"text {n}")) for n in range(400)]
    owner = cluster.take_over()
    guessed = []
    while len(cluster.results) < 36 or not guessed:
        if cluster.jobs:
            cluster.decode(0)
        cluster.committed = cluster.step(owner)
        round_end = owner.dispatcher.tasks["task"].state.round_end
        guessed = [(system, job) for system, job in cluster.jobs if job.offset >= round_end]
    for guess in guessed:
        cluster.decode(cluster.jobs.index(guess))
    cluster.committed = cluster.step(owner)

    successor, sent = cluster.take_over(), []
    while len(cluster.results) < 400:
        cluster.step(successor)
        sent += cluster.jobs
        while cluster.jobs:
            cluster.decode(0)
    assert not any(guess in sent for guess in guessed)


def test_only_an_idle_task_with_committed_offsets_expires_and_then_counts_from_zero():
    cluster = Cluster(expiry_seconds=10)
    cluster.requests += [(b"idle", encoded("")), (b"busy", encoded("text"))]
    owner = cluster.take_over()
    offsets = cluster.step(owner)
    cluster.clock = 100
    cluster.step(owner)
    assert owner.task_count == 2
    owner.committed = offsets
    cluster.step(owner)
    assert {TaskKey.parse(key).task for key in cluster.table} == {"busy"}
    cluster.requests.append((b"idle", encoded("")))
    cluster.step(owner)
    assert [result["sequence"] for result in cluster.results] == [0, 0]


def test_state_that_cannot_be_trusted_stops_the_agent():
    cluster = Cluster()
    cluster.requests.append((b"task", encoded("text")))
    cluster.step(cluster.take_over())
    whole, requests = dict(cluster.table), cluster.requests

    cluster.requests = []
    with pytest.raises(PipelineError, match="delete the changelog too"):
        cluster.take_over()
    cluster.requests = requests
    cluster.table = {key: value for key, value in whole.items() if b"header" in key}
    with pytest.raises(PipelineError, match="lost waiting requests"):
        cluster.take_over()
    cluster.table = dict.fromkeys(whole, b'{"format": 999}')
    with pytest.raises(PipelineError, match="from a later polyvote"):
        cluster.take_over()


def test_an_open_vote_weighs_more_than_a_request_that_waits_its_turn():
    def held_bytes(tasks):
        cluster = Cluster()
        value = json.dumps({"text": "a text", "source": "en", "target": "de"}).encode()
        cluster.requests = [(b"task-%d" % (n % tasks), value) for n in range(200)]
        owner = cluster.take_over()
        cluster.step(owner)
        return owner.held_bytes

    assert held_bytes(tasks=200) > 200 * 8000 > 5 * held_bytes(tasks=1)
