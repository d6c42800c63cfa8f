from collections import Counter
from random import Random
from statistics import fmean
from typing import get_args

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote import Failure
from polyvote_schemas import limits
from polyvote_schemas.ecosystem import PolicyName, Price, RecordedSystem
from polyvote_streams.voting.agreement import agreements, discounted_agreements, similarities
from tests.support.machine import Machine

NOISE = {"best": 0.02, "good": 0.15, "fair": 0.25, "poor": 0.5, "worst": 0.8}
TWO = {"good": 0.15, "best": 0.02}
CROWD = NOISE | {f"also-{n}": 0.3 + n / 50 for n in range(15)}


def audit(noise=NOISE, **options):
    return Machine(list(noise), **{"policy": "voting-2-audit"} | options)


def translate(machine, count, noise=NOISE, marks=lambda _system, _random: {}, **fields):
    """Each system gets its share of a sentence's words wrong, and `marks` its answer."""
    start = len(machine.results)
    for line in range(start, start + count):
        machine.request(f"{line:.<100}", **fields)
    while machine.jobs:
        system, job = machine.jobs[0]
        random = Random(f"{list(noise).index(system)} {job.text}")
        words = (random.random() if random.random() < noise[system] else n for n in range(20))
        machine.answer(outcome=" ".join(map(str, words)), **marks(system, random))
    return machine.results[start:]


def decodes(results):
    return [len(result.candidates) for result in results]


def favourite(results):
    return Counter(result.system for result in results).most_common(1)[0][0]


@pytest.mark.parametrize("committee", [2, 3, 5])
def test_it_spends_its_budget_on_systems_that_are_close(committee):
    close = dict.fromkeys(CROWD, 0.2)
    results = translate(audit(close, committee=committee), 800, close)
    assert fmean(decodes(results)) == pytest.approx(committee, abs=0.25)


def test_clearly_poor_systems_are_dropped_from_a_small_ecosystem():
    noise = {"good": 0.1, "also-good": 0.1, "poor": 0.5, "worst": 0.7}
    results = translate(audit(noise), 100, noise)
    asked = Counter(c.system for result in results for c in result.candidates)
    assert asked["worst"] < 20
    assert 10 < asked["poor"] < 40
    assert fmean(decodes(results)) < 2
    assert {result.system for result in results} == {"good", "also-good"}


def test_a_leader_with_no_rival_is_still_watched():
    machine = audit()
    assert favourite(translate(machine, 100)) == "best"
    assert favourite(translate(machine, 300, NOISE | {"best": 0.8})[-50:]) == "good"


def test_a_committee_with_room_asks_every_system():
    noise = {"good": 0.1, "also-good": 0.1, "worst": 0.8}
    assert set(decodes(translate(audit(noise, committee=4), 50, noise))) == {3}
    assert set(decodes(translate(audit(committee=6), 50))) == {5}


@pytest.mark.parametrize(("third", "most"), [(0.8, 1.7), (0.1, 2.4)])
def test_three_systems_save_decodes_with_the_default_committee(third, most):
    noise = {"good": 0.1, "also-good": 0.1, "third": third}
    assert fmean(decodes(translate(audit(noise), 200, noise))) < most


def test_three_systems_spare_the_dear_one():
    noise = {"dear": 0.02, "a": 0.03, "b": 0.03}
    results = translate(audit(noise, costs={"dear": 20}), 200, noise)[10:]
    assert sum(c.system == "dear" for result in results for c in result.candidates) < 10


def test_it_opens_with_every_system_then_finds_the_best():
    machine = audit(CROWD)
    results = translate(machine, 800, CROWD)
    assert decodes(results)[0] == len(CROWD)
    assert fmean(decodes(results)) < 2.2
    assert sum(result.system == "best" for result in results[100:]) > 650
    beliefs = machine.dispatcher.tasks["task"].state.pairs["en:de"].frozen
    best, worst = map(machine.rules.policy.estimates(beliefs).get, ("best", "worst"))
    assert best.expertise > worst.expertise
    assert best.uncertainty < worst.uncertainty


def test_names_make_no_difference():
    renamed = {f"x{name[::-1]}": share for name, share in NOISE.items()}
    plain, other = (translate(audit(noise), 60, noise) for noise in (NOISE, renamed))
    assert [result.text for result in plain] == [result.text for result in other]


def test_it_follows_a_task_whose_best_system_changes():
    machine = audit(CROWD)
    assert favourite(translate(machine, 300, CROWD)) == "best"
    swapped = CROWD | {"best": 0.8, "worst": 0.02}
    assert favourite(translate(machine, 1200, swapped)[-200:]) == "worst"


def test_a_lone_answer_that_is_empty_brings_in_two_more():
    machine = audit()
    translate(machine, 40)
    while len(machine.jobs) != 1:
        machine.answer_all()
        machine.request("short")
    machine.answer(outcome=" ")
    assert len(machine.jobs) == 2
    machine.answer_all(dict.fromkeys(NOISE, "the same words"))
    assert machine.results[-1].text == "the same words"


def test_priors_skip_the_opening_and_a_domain_has_its_own():
    general = {"best": 0.6, "good": 0.59, "fair": 0.58, "poor": 0.3, "worst": 0.2}
    priors = {"en:de": general, "en:de/law": general | {"worst": 0.61}}
    for domain, expected in [(None, "fair"), ("unheard of", "fair"), ("law", "worst")]:
        results = translate(audit(priors=priors), 10, domain=domain)
        assert {c.system for c in results[0].candidates} == {"best", "good", expected}
        assert max(decodes(results)) == 3


@pytest.mark.parametrize("noise", [NOISE, CROWD])
def test_the_worst_of_priors_are_overturned(noise):
    results = translate(audit(noise, priors={"en:de": noise | {"best": 0}}), 250, noise)
    assert results[0].system != "best"
    assert favourite(results[-50:]) == "best"


def test_a_winner_is_chosen_by_all_that_its_round_has_taught_before_it():
    first, *_, fourth = translate(audit(), 4)
    assert {each.expertise for each in first.candidates} == {0}
    expertise = {each.system: each.expertise for each in fourth.candidates}
    assert expertise["best"] > expertise["worst"]


def test_a_request_with_a_lane_has_the_same_result_whether_or_not_it_leaves_early():
    def results(job_to_answer):
        machine = audit()
        for number in range(4):
            machine.request(f"text {number}", lane="one")
        while machine.jobs:
            machine.answer(job_to_answer)
        return machine.results

    in_order, reversed_order = results(0), results(-1)
    assert in_order != reversed_order
    assert in_order == sorted(reversed_order, key=lambda result: result.sequence)


def test_a_weak_system_drops_out_in_the_middle_of_a_long_round():
    noise = {"best": 0.02, "good": 0.05, "fair": 0.08, "poor": 0.16}
    one_round = translate(audit(noise), 108, noise)[36:]
    is_asked = ["poor" in (each.system for each in result.candidates) for result in one_round]
    assert any(is_asked[:10])
    assert not any(is_asked[30:])


@given(st.sampled_from(get_args(PolicyName)), st.integers(1, 4), st.sets(st.sampled_from("abcde")))
def test_no_request_pays_for_more_than_max_decodes(policy, most, failing):
    machine = Machine(policy=policy, max_decodes=most)
    for n in range(15):
        machine.request(f"text {n}")
    machine.answer_all(dict.fromkeys(failing, Failure("refused", "no")))
    assert len(machine.results) == 15
    assert max(decodes(machine.results)) <= most


def test_narrow_audits_still_find_the_best_of_many():
    results = translate(audit(CROWD, max_decodes=4), 300, CROWD)
    assert favourite(results[-100:]) == "best"


def test_a_dear_system_is_asked_only_when_the_others_disagree():
    def times_asked(others, cost):
        noise = {"dear": 0, "a": others, "b": others, "c": others}
        results = translate(audit(noise, costs={"dear": cost}), 200, noise)[20:]
        return sum(c.system == "dear" for result in results for c in result.candidates)

    assert times_asked(0.03, cost=1) > 150
    assert times_asked(0.03, cost=20) < 10
    assert times_asked(0.3, cost=20) > 90


def priced(**prices):
    return {
        name: RecordedSystem(
            pairs=("en:de",), source="", output="", price=Price(million_characters=price)
        )
        for name, price in prices.items()
    }


def test_prices_change_no_winner():
    paid = translate(audit(kinds=priced(best=500, good=100, fair=1)), 100)
    assert [result.system for result in paid] == [r.system for r in translate(audit(), 100)]


@pytest.mark.parametrize(("prices", "first"), [({}, "good"), ({"good": 20, "best": 5}, "best")])
def test_of_two_systems_the_cheaper_or_the_first_is_asked_alone(prices, first):
    results = translate(audit(TWO, kinds=priced(**prices)), 50, TWO)
    assert (set(decodes(results)), {result.system for result in results}) == ({1}, {first})


@pytest.mark.parametrize(
    "answer", [{"outcome": Failure("refused", "no")}, {"warnings": ("length",)}]
)
def test_the_other_of_two_is_asked_when_the_first_fails_or_is_warned(answer):
    machine = audit(TWO)
    machine.request()
    machine.answer(**answer)
    assert machine.answer() == machine.results[0].system == "best"


def test_feedback_tells_two_systems_apart():
    machine = audit(TWO)
    machine.request(type="feedback", translation="the right words")
    machine.answer_all({"good": "some other thing", "best": "the right words"})
    assert {result.system for result in translate(machine, 20, TWO)} == {"best"}


def test_confidence_tells_two_systems_apart_in_the_first_requests():
    def marks(system, _random):
        return {"confidence": 0.8 if system == "best" else 0.5}

    results = translate(audit(TWO), 50, TWO, marks)[20:]
    assert (set(decodes(results)), {result.system for result in results}) == ({1}, {"best"})


def test_what_a_task_learned_under_the_former_default_is_kept():
    former = audit(policy="voting-2-real")
    translate(former, 100)
    machine = audit(max_decodes=1)
    state = former.dispatcher.tasks["task"].state
    state.last_offset = -1
    machine.dispatcher.restore("task", state)
    assert {result.system for result in translate(machine, 10)} == {"best"}


def test_copies_share_one_voice():
    texts = ["a b c d e f"] * 3 + ["a b c x y z", "a b q x y z"]
    plain = agreements(texts, "de")
    discounted = discounted_agreements(similarities(texts, "de"))
    assert discounted[0] < plain[0]
    assert discounted[3] > plain[3]
    assert discounted_agreements(similarities(texts[:3], "de")) == [1, 1, 1]


def test_a_header_stays_within_a_record_at_the_most_systems():
    names = [f"{n:x>{limits.TOKEN_LENGTH}}" for n in range(limits.SYSTEMS)]
    targets = [f"de-{n:08}-{'x' * 8}-{'y' * 8}-{'z' * 8}" for n in range(20)]
    machine = Machine(names, pairs=[f"en:{tag}" for tag in targets], policy="voting-2-audit")
    for target in targets:
        machine.request(target=target, type="feedback", translation="u v", domain=target)
        machine.answer_all()
    state = machine.dispatcher.tasks["task"].state
    assert len(state.pairs) < len(targets)
    # With room to spare for the fields of the other policies.
    assert len(msgspec.json.encode(state)) < limits.RECORD_BYTES / 2


@pytest.mark.parametrize("policy", get_args(PolicyName))
def test_a_system_that_has_spent_its_budget_uses_up_no_decode(policy):
    machine = Machine(policy=policy, max_decodes=1)
    for n in range(15):
        machine.request(f"text {n}")
    machine.answer_all(dict.fromkeys("abcd", Failure("over_budget", "spent", retryable=True)))
    assert [result.system for result in machine.results] == ["e"] * 15
