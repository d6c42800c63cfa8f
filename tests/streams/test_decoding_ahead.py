import math
from collections import Counter
from random import Random
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyvote import Failure
from polyvote_schemas.ecosystem import LibreTranslateSystem, PolicyName, Price, RecordedSystem
from polyvote_streams.tasks import look_ahead
from polyvote_streams.tasks.task import Task
from polyvote_streams.tasks.turns import Budget
from polyvote_streams.voting.policy import Policy
from tests.support.machine import Machine, random_fields, random_voting

BROKEN = Failure("engine_error", "out of memory", retryable=True)
RECORDED = {"pairs": ("en:de",), "source": "", "output": ""}
NOT_FREE = {
    "a": RecordedSystem(**RECORDED, price=Price(million_characters=20)),
    "b": RecordedSystem(**RECORDED, budget_per_day=5),
    "c": LibreTranslateSystem(pairs=("en:de",), url="http://127.0.0.1:1"),
}


def after_requests(count, *systems, tasks=1, fields=None, **options):
    machine = Machine(*systems, paced=True, **options)
    for number in range(count):
        machine.request(f"text {number}", task=f"task-{number % tasks}", **fields or {})
    machine.paced = False
    machine.collect()
    return machine


def answer_all(machine, outcome_of=lambda system, offset: None):
    """Return the jobs that there were, by system and offset."""
    sent = []
    while machine.jobs:
        system, job = machine.jobs[0]
        sent.append((system, job.offset))
        machine.answer(outcome=outcome_of(system, job.offset))
    return sent


def used(machine):
    results = machine.encoded_results
    return [(c.system, each.entry.offset) for each in results for c in each.result.candidates]


def unused(machine):
    return [(name, each.entry.offset) for each in machine.encoded_results for name in each.unused]


@pytest.mark.parametrize(
    ("systems", "voting", "requests_at_once"),
    [
        ("abcde", {"policy": "voting-1", "window": 2}, 32),
        ("abc", {"policy": "voting-2-real", "window": 2}, 32),
        ("a", {"policy": "voting-2-audit", "window": 2}, 32),
        ("abcd", {"policy": "voting-2-audit", "window": 2, "committee": 5}, 32),
        ("abcd", {"policy": "voting-2-audit", "committee": 5, "costs": {"a": 9}}, 4),
        ("abc", {"policy": "voting-2-real", "window": 1}, 1),
        ("abcd", {"policy": "voting-2-real"}, 1),
        ("abc", {"policy": "voting-2-real", "max_decodes": 2}, 1),
    ],
)
def test_with_no_credit_only_a_committee_that_beliefs_cannot_change_is_asked_ahead(
    systems, voting, requests_at_once
):
    machine = Machine(systems, unused_share=0, **voting)
    for _ in range(40):
        machine.request()
    assert len({job.offset for _, job in machine.jobs}) == requests_at_once


@settings(max_examples=40)
@given(st.integers(2, 8), st.sampled_from([3, 6]), st.sampled_from([0.05, 1]), st.integers())
def test_decoding_ahead_changes_no_result_and_no_belief(window, committee, share, seed):
    random = Random(seed)
    voting = random_voting(random) | {"window": window, "committee": committee}
    requests = [random_fields(random) for _ in range(8)]
    requests += [{"text": f"text {number}"} for number in range(40)]

    def run():
        machine, eagerness = Machine(unused_share=share, **voting), random.random() * 0.7
        for fields in requests:
            machine.request(**fields)
            while machine.jobs and random.random() < eagerness:
                machine.answer(random.randrange(len(machine.jobs)))
        machine.answer_all()
        return machine.results, machine.dispatcher.tasks["task"].state

    ahead = run()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Task, "can_look_ahead", lambda *_, **__: False)
        assert run() == ahead


def test_the_leader_is_asked_for_the_next_round_as_this_one_nears_its_end():
    machine = after_requests(600, policy="voting-2-audit", unused_share=1)

    while len(machine.results) < 36:
        machine.answer()
    # The round is from 36 to 108, and the next ends at 324.
    while machine.look_ahead.undecided > 24:
        assert all(job.offset < 108 for _, job in machine.jobs)
        machine.answer()
    ahead = {(system, job.offset) for system, job in machine.jobs if job.offset >= 108}
    machine.answer_all()
    leader = machine.results[36].candidates[0].system
    assert ahead >= {(leader, offset) for offset in range(108, 324)}
    assert max(offset for _, offset in ahead) == 323


def test_nothing_is_guessed_while_other_tasks_keep_the_workers_busy():
    machine = after_requests(200, policy="voting-2-audit", unused_share=1)
    for number in range(80):
        machine.request(task=f"other-{number}")
    while len(machine.results) < 200:
        own = next(index for index, (_, job) in enumerate(machine.jobs) if job.offset < 200)
        round_end = machine.dispatcher.tasks["task-0"].state.round_end
        assert all(job.offset < round_end or job.offset >= 200 for _, job in machine.jobs)
        machine.answer(own)
    assert unused(machine) == []


def test_the_whole_opening_goes_out_at_once():
    machine = after_requests(200, "abcd", policy="voting-2-audit")
    assert Counter(job.offset for _, job in machine.jobs) == dict.fromkeys(range(4), 4)


@pytest.mark.parametrize("policy", ["voting-2-audit", "voting-2-real", "voting-2-binary"])
@pytest.mark.parametrize("tasks", [1, 15])
def test_at_most_a_twentieth_is_unused_even_if_every_guess_is_wrong(policy, tasks, monkeypatch):
    def the_worst(self, beliefs, facts, random):
        return self.plan(beliefs, facts, random).ranking[:-3:-1]

    for kind in (Policy, type(Machine(policy=policy).rules.policy)):
        monkeypatch.setattr(kind, "forecast", the_worst)
    # So that many tasks guess as much as they can afford.
    monkeypatch.setattr(look_ahead, "_VOTES_THAT_KEEP_WORKERS_BUSY", math.inf)
    machine = after_requests(600, "abcdefgh", tasks=tasks, policy=policy)
    sent = answer_all(machine)
    assert sorted(sent) == sorted(used(machine) + unused(machine))
    assert 0.02 * len(sent) < len(unused(machine)) <= 0.05 * len(sent)


@pytest.mark.parametrize("policy", ["voting-2-audit", "voting-2-real"])
def test_waiting_requests_that_need_no_decode_pay_for_no_guess(policy):
    machine = Machine("abcdefgh", paced=True, policy=policy)
    for number in range(60):
        machine.request(f"text {number}")
    for _ in range(1500):
        machine.request("Das Paket kommt am Montag bei Ihnen zu Hause an.")
    machine.paced = False
    machine.collect()
    sent = answer_all(machine)
    assert len(unused(machine)) <= 0.05 * len(sent)


@pytest.mark.parametrize("policy", get_args(PolicyName))
def test_a_system_that_is_not_free_has_no_job_that_is_not_used(policy):
    machine = after_requests(200, policy=policy, kinds=NOT_FREE, unused_share=1)
    paid_for = [job for job in answer_all(machine) if job[0] in NOT_FREE]
    assert sorted(paid_for) == sorted(job for job in used(machine) if job[0] in NOT_FREE)


def test_a_system_that_is_not_free_is_asked_ahead_where_that_is_certain():
    assert len(after_requests(100, "abc", kinds=NOT_FREE).jobs) == 300


def test_nothing_is_guessed_for_a_request_with_a_deadline():
    machine = after_requests(100, fields={"deadline_ms": 60_000}, unused_share=1)
    assert {job.offset for _, job in machine.jobs} == {0}


def test_failures_that_are_not_used_rest_no_system_and_show_in_no_result():
    sound = after_requests(150, unused_share=1)
    answer_all(sound)
    not_needed = set(unused(sound))
    assert len(not_needed) > 10

    failing = after_requests(150, unused_share=1)

    def outcome_of(*job):
        assert not any(map(failing.dispatcher.health.is_resting, "abcde"))
        return BROKEN if job in not_needed else None

    answer_all(failing, outcome_of)
    assert failing.results == sound.results


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_through_failures_silence_deadlines_and_abandonment_all_is_settled_and_let_go(random):
    voting = random_voting(random) | {"committee": random.choice([3, 6]), "window": 4}
    machine = Machine(paced=True, unused_share=1, silence_seconds=3, **voting)
    dispatcher, count = machine.dispatcher, 0
    for _ in range(400):
        action = random.random()
        if action < 0.2:
            deadline_ms = random.choice([None, None, None, 2000])
            machine.request(f"text {count}", task=random.choice("sst"), deadline_ms=deadline_ms)
            count += 1
        elif action < 0.7 and machine.jobs:
            machine.answer(random.randrange(len(machine.jobs)), random.choice([None, None, BROKEN]))
        elif action < 0.72:
            machine.wait(random.choice([1, 4]), busy=random.sample("abcde", 4))
        elif action < 0.74:
            dispatcher.abandoned.add(random.randrange(count + 1))
            dispatcher.pass_time(machine.clock)
        else:
            dispatcher.work(Budget(random.choice([1, 2000])))
            machine.collect()
    machine.paced = False
    machine.collect()
    machine.answer_all()
    while dispatcher.holding.held:
        machine.wait(1, idle="abcde")
        machine.answer_all()
    machine.marks.clear()
    machine.wait(60, idle="abcde")

    assert len(machine.results) == count
    for task in "st":
        sequences = [result.sequence for result in machine.results if result.task == task]
        assert sorted(sequences) == list(range(len(sequences)))
        # Only a request with a deadline may overtake those that are held.
        unhurried = [
            each.result.sequence
            for each in machine.encoded_results
            if each.result.task == task and each.entry.deadline is None
        ]
        assert unhurried == sorted(unhurried)
    assert (dispatcher.open_votes, dispatcher.next_deadline) == (0, None)
    assert machine.look_ahead.undecided == 0
    assert (machine.jobs, machine.marks) == ([], [])


def test_answers_that_came_ahead_serve_a_request_that_is_opened_too_late():
    machine = Machine("abc")
    machine.request("slow, and in no hurry")
    machine.request("behind it")
    machine.request("due soon", deadline_ms=1000)
    in_time = machine.answer(-1)
    machine.wait(2, busy="abc")
    machine.answer_all()
    errors = {c.system: c.error and c.error.code for c in machine.results[2].candidates}
    assert errors == dict.fromkeys("abc", "deadline_exceeded") | {in_time: None}


@pytest.mark.parametrize(
    ("voting", "ends"),
    [
        ({}, [4, 12, 36, 108, 324, 580, 836]),
        ({"priors": {"en:de": {"a": 0.5}}}, [2, 4, 6, 10, 16, 26, 43, 71, 118, 196, 326, 543, 799]),
        ({"window": 1}, [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]),
        ({"max_decodes": 4}, [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15]),
        ({"systems": "abcdefghij"}, [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15]),
    ],
)
def test_rounds_are_long_where_an_audit_can_seat_every_system(voting, ends):
    rules = Machine(policy="voting-2-audit", **voting).rules
    assert [rules.round_end(start) for start in [0, *ends[:-1]]] == ends
