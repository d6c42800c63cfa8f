import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from polyvote_schemas.work import Answer
from polyvote_streams.tasks.turns import Budget
from tests.support.machine import JUDGE, Machine, random_fields, random_voting


def paced(*systems, **options):
    return Machine(*systems, paced=True, **options)


def step(machine, budget):
    machine.dispatcher.work(budget)
    machine.collect()


@settings(max_examples=30)
@given(st.randoms(use_true_random=True))
def test_under_any_order_and_delay_results_are_the_same_and_jobs_equal_candidates(random):
    voting = random_voting(random) | {"window": 4}
    oracle, machine = Machine(**voting), paced(**voting)
    unsent = [random_fields(random) | {"task": random.choice("sst")} for _ in range(40)]
    asked = []
    while unsent or machine.jobs or machine.dispatcher.has_work:
        action = random.random()
        if action < 0.2 and unsent:
            oracle.request(**unsent[-1])
            machine.request(**unsent.pop())
        elif action < 0.5 and machine.jobs:
            index = random.randrange(len(machine.jobs))
            asked.append((machine.jobs[index][0], machine.jobs[index][1].offset))
            machine.answer(index)
        elif action > 0.99:
            machine.wait(40, **{random.choice(["busy", "idle"]): [*"abcde", JUDGE]})
        else:
            step(machine, Budget(random.choice([1, 500])))
    oracle.answer_all()
    assert {r.receipt: r for r in machine.results} == {r.receipt: r for r in oracle.results}
    assert len(asked) == len(set(asked))


def test_a_run_of_light_turns_is_short_enough_for_another_task_to_have_its_own():
    machine = paced(policy="voting-1")
    for _ in range(400):
        machine.request(task="a document")
    machine.request(task="chat")
    step(machine, Budget(10_000))
    asked = {job.offset for _, job in machine.jobs}
    assert 400 in asked
    assert len(asked) < 100


@pytest.mark.parametrize("policy", ["voting-2-real", "voting-2-audit"])
@pytest.mark.parametrize("make", [Machine, paced])
def test_a_slow_system_keeps_no_later_round_from_the_quick_ones(make, policy):
    machine = make(policy=policy)

    def answer_all_but(slow):
        for _ in range(3):
            if make is paced:
                step(machine, Budget(10**9))
            while machine.jobs:
                if machine.asked[0] == slow:
                    del machine.jobs[0]
                else:
                    machine.answer()

    for _ in range(20):
        machine.request(deadline_ms=4000)
    if make is paced:
        step(machine, Budget())
    slow = machine.asked[0]
    answer_all_but(slow)
    assert machine.dispatcher.next_deadline == 1
    for seconds in (1, 3):
        machine.wait(seconds, busy="abcde")
        answer_all_but(slow)
    assert [(r.sequence, r.status) for r in machine.results] == [(n, "ok") for n in range(20)]
    assert machine.dispatcher.next_deadline is None


def test_a_step_settles_one_heavy_request_and_a_light_one_goes_first():
    machine = paced("abc", policy="voting-1")
    heavy = "<p>" + "some words " * 5000
    for task in "stu":
        machine.request(heavy, task=task, format="html")
    while machine.dispatcher.has_work:
        step(machine, Budget())
    for system, job in machine.jobs:
        machine.dispatcher.answer(system, Answer(job.offset, heavy))
    machine.jobs.clear()
    while not machine.results:
        step(machine, Budget())
    machine.request(task="chat")
    step(machine, Budget())
    machine.answer_all()
    step(machine, Budget())
    assert [result.task for result in machine.results] == ["s", "chat"]
