"""Requests wait out an outage, in simulated time."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from polyvote import Failure
from polyvote_schemas.ecosystem import RecordedSystem
from polyvote_schemas.work import Answer, Answers, Heartbeat, Tick
from polyvote_streams.hold_report import HoldReport
from polyvote_streams.tasks.holding import CANARY
from polyvote_streams.tasks.intake import read_entry
from tests.streams.test_recovery import Cluster
from tests.support.machine import JUDGE, Machine, encoded, random_fields, random_voting

DOWN = Failure("unavailable", "the service answered 503", retryable=True)
RAISED = Failure("engine_error", "ValueError", retryable=True)
EVERYONE = [*"abcde", JUDGE]
FRENCH = {"b": RecordedSystem(pairs=("en:fr",), source="", output="")}


def run(machine, seconds, outcome_of=lambda system, job: None):
    """Answer every job at once. Return each job, with its outcome if that was a failure."""
    calls = []
    for _ in range(seconds):
        while machine.jobs:
            system, job = machine.jobs[0]
            calls.append((job, outcome := outcome_of(system, job)))
            machine.answer(outcome=outcome)
        machine.wait(1, idle=EVERYONE)
    return calls


def always(failure):
    return lambda system, job: failure


def backlog(count, *systems, tasks=1, **options):
    machine = Machine(*systems, **options)
    for number in range(count):
        machine.request(f"text {number}", task=f"task {number % tasks}")
    return machine


def statuses(machine):
    return Counter(result.status for result in machine.results)


@pytest.mark.parametrize("tasks", [1, 400])
def test_an_outage_is_probed_with_few_jobs_and_fails_nothing(tasks):
    machine = backlog(400, "a", tasks=tasks)
    run(machine, 1, always(DOWN))
    assert len(run(machine, 70, always(DOWN))) <= 12
    assert machine.results == []
    paid = Counter(job.offset for job, _ in run(machine, 12))
    assert statuses(machine) == {"ok": 400}
    assert set(paid.values()) == {1}
    assert (machine.dispatcher.open_votes, machine.dispatcher.next_deadline) == (0, None)


@settings(max_examples=25)
@given(st.randoms(use_true_random=True))
def test_an_outage_of_every_system_changes_no_result_and_no_belief(random):
    voting = random_voting(random) | {"window": 4, "max_decodes": 64}
    sound, struck = Machine(**voting), Machine(**voting)
    for count, outage_seconds in [(random.randrange(20), 0), (30, random.choice([5, 70]))]:
        for _ in range(count):
            task, fields = random.choice("sst"), random_fields(random)
            sound.request(task=task, **fields)
            struck.request(task=task, **fields)
        run(struck, outage_seconds, always(DOWN))
        run(struck, 15)
        sound.answer_all()
    assert {r.receipt: r for r in struck.results} == {r.receipt: r for r in sound.results}
    for name, task in sound.dispatcher.tasks.items():
        assert struck.dispatcher.tasks[name].state == task.state


def test_the_system_that_returns_first_serves_the_backlog():
    machine = backlog(50, "abc")
    run(machine, 20, always(DOWN))
    run(machine, 12, lambda system, _: None if system == "b" else DOWN)
    assert [result.system for result in machine.results] == ["b"] * 50


def test_when_the_time_is_up_the_whole_backlog_fails_and_teaches_nothing():
    machine = backlog(20, "a", hold_seconds=100, window=4)
    run(machine, 60, always(DOWN))
    machine.request("late", task="task 0")
    run(machine, 38, always(DOWN))
    assert machine.results == []
    run(machine, 12, always(DOWN))
    assert [result.sequence for result in machine.results] == list(range(20))
    error = machine.results[0].error
    assert (error.code, error.retryable) == ("no_system_answered", True)
    assert "a (unavailable) stayed down for 100 s: the service answered 503" in error.message
    assert not machine.dispatcher.tasks["task 0"].state.pairs["en:de"].frozen
    run(machine, 12)
    assert machine.results[-1].status == "ok"


def test_a_long_wait_in_a_healthy_backlog_and_an_earlier_outage_do_not_count():
    machine = backlog(2000, "a", hold_seconds=100)
    run(machine, 80, always(DOWN))
    while len(machine.results) < 10:
        machine.answer() if machine.jobs else machine.wait(1, idle="a")
    machine.wait(500, busy="a")
    run(machine, 80, always(DOWN))
    run(machine, 12)
    assert statuses(machine) == {"ok": 2000}


def test_a_silent_worker_is_sent_nothing_again_when_it_returns():
    machine = backlog(2000, "abc", tasks=20)
    machine.wait(45)
    assert len(machine.dispatcher.holding.held) == 20
    paid = Counter(job.offset for job, _ in run(machine, 3))
    assert statuses(machine) == {"ok": 2000}
    assert set(paid.values()) == {3}
    assert machine.withdrawn == []


def test_the_jobs_of_requests_that_end_without_a_silent_system_are_withdrawn():
    machine = backlog(30, "ab", hold_seconds=50)
    sent = {(system, job.offset) for system, job in machine.jobs}
    machine.wait(120)
    assert statuses(machine) == {"failed": 30}
    assert set(machine.withdrawn) == sent

    machine = backlog(30, "ab")
    while "a" in machine.asked:
        machine.answer(machine.asked.index("a"))
    machine.wait(31, idle="a")
    assert statuses(machine) == {"ok": 30}
    assert set(machine.withdrawn) == {("b", offset) for offset in range(30)}


@pytest.mark.parametrize("failure", [DOWN, RAISED])
@pytest.mark.parametrize("tasks", [1, 30])
@pytest.mark.parametrize("bad", [{0}, {29}, {3, 4, 5, 6}])
def test_a_text_that_fails_on_a_healthy_system_is_given_up_alone(failure, tasks, bad):
    machine = backlog(30, "a", tasks=tasks)
    calls = run(machine, 60, lambda _, job: failure if job.offset in bad else None)
    failed = {result.receipt for result in machine.results if result.error}
    assert (len(machine.results), failed) == (30, {f"0:{offset}" for offset in bad})
    assert max(Counter(job.offset for job, outcome in calls if outcome).values()) <= 8


def test_a_bad_text_as_the_only_probe_does_not_hide_the_end_of_an_outage():
    machine = backlog(30, "a")
    run(machine, 70, always(DOWN))
    calls = run(machine, 30, lambda _, job: DOWN if job.offset == 0 else None)
    assert statuses(machine) == {"ok": 29, "failed": 1}
    assert all(job.is_unpublished for job, _ in calls if job.offset == CANARY)


def test_a_rate_limit_that_lets_one_job_through_at_a_time_fails_nothing():
    machine = backlog(20, "a", tasks=20)
    limited, free_at = Failure("rate_limited", "slow down", retryable=True), [0]

    def outcome_of(_system, _job):
        if machine.clock < free_at[0]:
            return limited
        free_at[0] = machine.clock + 10
        return None

    run(machine, 400, outcome_of)
    assert statuses(machine) == {"ok": 20}


@pytest.mark.parametrize(
    "failure",
    [
        Failure("refused", "not this text"),
        Failure("quarantined", "it kills the worker"),
        *(Failure(code, "", True) for code in ("unauthorized", "over_budget", "unsupported_pair")),
    ],
    ids=lambda failure: failure.code,
)
def test_what_waiting_cannot_mend_fails_at_once_and_ends_a_hold(failure):
    machine = backlog(10, "a")
    machine.answer_all({"a": failure})
    assert statuses(machine) == {"failed": 10}

    machine = backlog(10, "a")
    run(machine, 20, always(DOWN))
    run(machine, 30, always(failure))
    assert statuses(machine) == {"failed": 10}


@pytest.mark.parametrize("code", ["unreachable", "timeout", "engine_error"])
def test_only_an_embedded_run_gives_up_on_a_system_that_has_never_worked(code):
    embedded, agent = backlog(5, "a", embedded=True), backlog(5, "a")
    for machine in (embedded, agent):
        machine.answer_all({"a": Failure(code, "", retryable=True)})
    assert (statuses(embedded), statuses(agent)) == ({"failed": 5}, {})


def test_an_engine_that_has_always_raised_is_waited_for_two_minutes():
    machine = backlog(5, "a")
    run(machine, 130, always(RAISED))
    assert statuses(machine) == {"failed": 5}


def test_deadlines_other_pairs_and_abandoned_requests_do_not_wait():
    machine = backlog(5, "a", kinds=FRENCH)
    run(machine, 10, always(DOWN))
    machine.request(task="in a hurry", deadline_ms=5000)
    machine.request(task="French", target="fr")
    machine.answer_all({"a": DOWN})
    assert {r.task: r.status for r in machine.results} == {"in a hurry": "failed", "French": "ok"}
    machine.dispatcher.abandoned |= set(range(5))
    machine.wait(0, idle="ab")
    assert (len(machine.results), machine.jobs) == (7, [])


def only_french(system, _job):
    return None if system == "b" else DOWN


@pytest.mark.parametrize("held", [1, 1500])
@pytest.mark.parametrize(("target", "status"), [("fr", "ok"), ("de", "failed")])
def test_a_deadline_overtakes_the_held_requests_of_its_task(held, target, status):
    machine = backlog(held, "a", kinds=FRENCH)
    run(machine, 5, only_french)
    machine.request(task="task 0", target=target, deadline_ms=8000)
    machine.request(task="task 0")
    run(machine, 8, only_french)
    assert [(r.sequence, r.status) for r in machine.results] == [(held, status)]
    run(machine, 20)
    rest = [(r.sequence, r.status) for r in machine.results[1:]]
    assert rest == [(number, "ok") for number in [*range(held), held + 1]]
    assert (machine.dispatcher.open_votes, machine.dispatcher.next_deadline) == (0, None)


def test_a_deadline_keeps_its_order_through_a_short_hold():
    machine = backlog(3, "a", kinds=FRENCH)
    machine.request(task="task 0", target="fr", deadline_ms=60_000)
    run(machine, 3, only_french)
    run(machine, 20)
    assert [result.sequence for result in machine.results] == [0, 1, 2, 3]


def test_a_deadline_does_not_wait_for_a_held_request_with_the_same_text():
    machine = Machine("a")
    for offset, fields in enumerate([{}, {"deadline_ms": 4000}]):
        entry = read_entry(encoded("text", **fields), offset, 0)
        machine.dispatcher.accept("task", replace(entry, repeat_key=b"same"))
    run(machine, 4, always(DOWN))
    assert [(result.sequence, result.status) for result in machine.results] == [(1, "failed")]


def test_feedback_with_a_deadline_is_not_held():
    machine = Machine("abc")
    machine.request(type="feedback", translation="Text", deadline_ms=120_000)
    machine.answer_all(dict.fromkeys("abc", DOWN))
    assert machine.dispatcher.tasks["task"].is_idle


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_in_any_outage_deadlines_are_kept_and_the_rest_come_once_and_in_order(random):
    machine = Machine(**random_voting(random) | {"window": 4, "max_decodes": 64})
    sent, due = {"s": [], "t": []}, {}
    for offset in range(40):
        task, fields = random.choice("sst"), random_fields(random)
        fields |= {"systems": random.choice([None, None, ("a",), ("b", "c")])}
        fields |= {"history": random.choice([None, 2]), "deadline_ms": random.choice([None, 4000])}
        machine.request(task=task, **fields)
        if "translation" not in fields:
            sent[task].append(f"0:{offset}")
            if fields["deadline_ms"]:
                due[f"0:{offset}"] = machine.clock + 4
        down = "abcde" if offset % 20 < 10 else "a"
        run(machine, random.randrange(3), lambda s, _, down=down: DOWN if s in down else None)
        overdue = {receipt for receipt, time in due.items() if time <= machine.clock}
        assert overdue <= {result.receipt for result in machine.results}
    run(machine, 60)
    for task, receipts in sent.items():
        results = [result for result in machine.results if result.task == task]
        assert sorted((r.sequence, r.receipt) for r in results) == list(enumerate(receipts))
        patient = [(r.receipt, r.status) for r in results if r.receipt not in due]
        assert patient == [(receipt, "ok") for receipt in receipts if receipt not in due]


def test_a_judge_that_is_down_holds_nothing():
    machine = backlog(10, has_judge=True, policy="voting-2-audit")
    machine.answer_all({JUDGE: DOWN})
    assert statuses(machine) == {"ok": 10}


def test_the_log_names_the_system_and_both_times_but_no_message(caplog):
    machine = backlog(7, "a")
    run(machine, 10, always(DOWN))
    HoldReport(machine.rules).update([machine.dispatcher], machine.clock)
    assert caplog.messages == [
        "waiting for a (unavailable): 7 held for 10 s, and for up to 890 s more (hold_seconds)"
    ]


def test_all_behind_a_tasks_first_held_request_count_whichever_was_held_first(caplog):
    machine = backlog(7, "a", policy="voting-2-audit")
    assert len(machine.jobs) > 1
    while machine.jobs:
        machine.answer(-1, outcome=DOWN)
    run(machine, 3, always(DOWN))
    HoldReport(machine.rules).update([machine.dispatcher], machine.clock)
    assert "7 held" in caplog.text


def fail_for(cluster, owner, seconds):
    for _ in range(seconds):
        cluster.clock += 1
        cluster.candidates += [Heartbeat([], ["a"]), Tick(owner.epoch, cluster.clock)]
        cluster.committed = cluster.step(owner)
        cluster.candidates += [Answers("a", [Answer(job.offset, DOWN)]) for _, job in cluster.jobs]
        cluster.candidates += cluster.marks
        cluster.jobs, cluster.marks = [], []


@pytest.mark.parametrize("returns", [False, True])
def test_a_successor_goes_on_with_the_same_wait(returns):
    cluster = Cluster(systems="a", hold_seconds=100)
    cluster.requests += [(b"task", encoded(f"text {n}")) for n in range(6)]
    for _ in range(3):
        fail_for(cluster, owner := cluster.take_over(), 30)
    assert cluster.results == []
    if returns:
        # However long no agent ran, it looks before it gives up.
        cluster.clock += 1000
        cluster.settle(cluster.take_over(), 10)
    else:
        fail_for(cluster, owner, 20)
    assert [r["status"] for r in cluster.results] == ["ok" if returns else "failed"] * 6
