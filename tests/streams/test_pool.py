from statistics import fmean

import pytest

from polyvote_streams.agent.table_format import is_pool_key
from polyvote_streams.tasks.pool import MOST_KEYS
from tests.streams.test_audit import CROWD, NOISE, audit, decodes, favourite, translate
from tests.streams.test_recovery import Cluster
from tests.support.machine import encoded


def chats(machine, count, name="chat", **fields):
    return [
        result
        for number in range(count)
        for result in translate(machine, 10, CROWD, task=f"{name}-{number}", **fields)
    ]


def test_short_tasks_keep_to_the_budget_only_if_they_share():
    alone, shared = (chats(audit(CROWD, share=share), 30)[50:] for share in (False, True))
    assert fmean(decodes(alone)) > 8
    assert fmean(decodes(shared)) < 3
    assert favourite(shared) == "best"


def test_tasks_that_start_together_learn_together():
    machine = audit(CROWD, share=True)
    for line in range(10):
        for number in range(30):
            machine.request(f"{number} {line:.<100}", task=f"chat-{number}")
    results = translate(machine, 0, CROWD)
    assert len(results) == 300
    assert fmean(decodes(results)) < 5


@pytest.mark.parametrize("other", [{"scope": "globex"}, {}, {"scope": "acme", "domain": "law"}])
def test_nothing_passes_to_another_scope_or_domain(other):
    machine = audit(CROWD, share=True)
    chats(machine, 10, scope="acme")
    assert decodes(chats(machine, 1, "same", scope="acme"))[0] < len(CROWD)
    assert decodes(chats(machine, 1, "other", **other))[0] == len(CROWD)


def test_a_long_task_finds_its_own_leader():
    machine = audit(CROWD, share=True)
    chats(machine, 50)
    swapped = CROWD | {"best": 0.8, "good": 0.02}
    results = translate(machine, 400, swapped, task="manual")
    assert results[0].system == "best"
    assert favourite(results[-100:]) == "good"


def test_a_tasks_counts_are_its_own():
    machine = audit(CROWD, share=True)
    chats(machine, 5)
    knowledge = machine.dispatcher.tasks["chat-4"].state.pairs["en:de"]
    assert sum(knowledge.latest(system).chosen for system in CROWD) == 10


def send(cluster, owner, task, count, **fields):
    cluster.requests += [(task.encode(), encoded(f"line {n}", **fields)) for n in range(count)]
    cluster.settle(owner)
    return [result for result in cluster.results if result["task"] == task]


def test_the_pool_outlasts_its_tasks_and_its_agent():
    cluster = Cluster(policy="voting-2-audit", share=True, expiry_seconds=5)
    first = send(cluster, cluster.take_over(), "first", 20)
    assert all(map(is_pool_key, cluster.table))
    second = send(cluster, cluster.take_over(), "second", 1)
    assert {candidate["expertise"] for candidate in first[0]["candidates"]} == {0}
    assert all(candidate["expertise"] > 0 for candidate in second[0]["candidates"])


def test_a_round_keeps_the_beliefs_that_it_took_from_the_pool_across_a_crash():
    cluster = Cluster(policy="voting-2-audit", share=True)
    owner = cluster.take_over()
    cluster.requests.append((b"waiting", encoded("text")))
    cluster.step(owner)
    held, cluster.jobs = cluster.jobs, []
    cluster.requests += [(b"busy", encoded(f"line {n}")) for n in range(30)]
    while cluster.step(owner) and cluster.jobs:
        while cluster.jobs:
            cluster.decode(0)
    successor = cluster.take_over()
    cluster.jobs = list(held)
    cluster.settle(successor, seconds=3)
    [result] = [result for result in cluster.results if result["task"] == "waiting"]
    assert {each["system"] for each in result["candidates"]} == {system for system, _ in held}


def test_the_table_holds_a_bounded_number_of_pools():
    cluster = Cluster(systems="a", policy="voting-2-audit", share=True, window=1024)
    owner = cluster.take_over()
    cluster.requests += [(b"%d" % n, encoded("text", scope=str(n))) for n in range(MOST_KEYS + 50)]
    cluster.settle(owner, seconds=5)
    assert sum(map(is_pool_key, cluster.table)) == MOST_KEYS


@pytest.mark.parametrize("policy", ["voting-2-real", "voting-2-binary"])
def test_the_papers_policies_can_overturn_what_they_inherit(policy):
    machine = audit(policy=policy, share=True)
    translate(machine, 1500, task="first")
    translate(machine, 1, task="second")
    beliefs = machine.dispatcher.tasks["second"].state.pairs["en:de"].frozen.values()
    assert 30 <= max(each.scores + each.successes + each.failures for each in beliefs) <= 31


def test_the_pool_does_not_overwrite_a_young_tasks_feedback():
    machine = audit(share=True)
    translate(machine, 100, task="first")
    machine.request("text " * 20, task="young", type="feedback", translation="a b c d")
    machine.answer_all(dict.fromkeys(NOISE, "w x y z") | {"poor": "a b c d"})
    knowledge = machine.dispatcher.tasks["young"].state.pairs["en:de"]
    taught = knowledge.latest("poor").feedback_correction
    for _ in range(20):
        machine.request("text " * 20, task="other", type="feedback", translation="w x y z")
        machine.answer_all(dict.fromkeys(NOISE, "w x y z") | {"poor": "a b c d"})
    translate(machine, 5, task="young")
    assert knowledge.latest("poor").feedback_correction == taught > 0
