"""What besides agreement decides under `voting-2-audit`: warnings, confidence and references."""

from collections import Counter
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote import Failure
from polyvote_schemas.messages import WARNINGS
from tests.streams.test_audit import NOISE, audit, decodes, favourite, translate
from tests.support.machine import Machine, random_fields, random_voting

TWINS = {"sure": 0.12, "middling": 0.1, "poor": 0.6, "worst": 0.7}


def test_a_warned_leader_brings_in_others_and_loses_to_them():
    machine = audit(committee=1, references={"en:de": {"fair": 0.5, "good": 0.4, "best": 0.3}})
    machine.request()
    assert machine.asked == ["fair"]
    machine.answer(outcome="25 Euro", warnings=("numbers",))
    assert len(machine.jobs) == 2
    machine.answer_all(dict.fromkeys(NOISE, "250 Euro"))
    [result] = machine.results
    assert (result.text, result.warnings) == ("250 Euro", ())
    assert result.candidates[0].warnings == ("numbers",)


def test_a_system_that_is_often_warned_loses_the_lead():
    def marks(system, random):
        return {"warnings": ("numbers",)} if system == "best" and random.random() < 0.8 else {}

    results = translate(audit(), 300, marks=marks)
    lone = [result for result in results[100:] if len(result.candidates) == 1]
    assert {result.system for result in lone} == {"good"}
    assert fmean(decodes(results[100:])) < 2.5


def test_a_warning_that_every_system_has_costs_no_standing():
    def marks(_system, _random):
        return {"warnings": ("numbers",)}

    machine = audit()
    assert favourite(translate(machine, 60, marks=marks)) == "best"
    beliefs = machine.dispatcher.tasks["task"].state.pairs["en:de"].frozen
    assert {belief.warned_share for belief in beliefs.values()} == {0}


def test_systems_that_agree_by_copying_do_not_lead():
    machine = Machine("abc", policy="voting-2-audit")
    for _ in range(60):
        machine.request("Good morning.")
        while machine.jobs:
            if machine.asked[0] == "c":
                machine.answer(outcome="Guten Morgen.")
            else:
                machine.answer(outcome="Good morning.", warnings=("untranslated",))
    assert {result.text for result in machine.results} == {"Guten Morgen."}
    assert min(decodes(machine.results)) == 1


def confident(levels):
    return lambda system, random: {"confidence": levels[system] + random.uniform(-0.03, 0.03)}


def test_confidence_parts_systems_that_agreement_cannot():
    levels = {"sure": 0.8, "middling": 0.74, "poor": 0.5, "worst": 0.4}
    results = translate(audit(TWINS), 200, TWINS, marks=confident(levels))
    assert Counter(result.system for result in results)["sure"] > 180


def test_confidence_does_not_lift_a_system_that_is_clearly_behind():
    levels = {"sure": 0.5, "middling": 0.5, "poor": 0.95, "worst": 0.95}
    results = translate(audit(TWINS), 200, TWINS, marks=confident(levels))
    assert {result.system for result in results[10:]} <= {"sure", "middling"}


@pytest.mark.parametrize("committee", [1, 3])
def test_reference_scores_do_not_fade_under_agreement(committee):
    scores = dict.fromkeys(NOISE, 0.3) | {"poor": 0.4}
    results = translate(audit(committee=committee, references={"en:de": scores}), 1000)
    assert {result.system for result in results} == {"poor"}
    assert (max(decodes(results)) == 1) == (committee == 1)


def test_the_next_best_by_references_takes_over_when_the_best_fails():
    machine = audit(committee=1, references={"en:de": {"poor": 0.5, "fair": 0.4, "best": 0.1}})
    machine.request()
    machine.answer_all({"poor": Failure("refused", "no")})
    assert [candidate.system for candidate in machine.results[0].candidates][:2] == ["poor", "fair"]
    assert decodes(machine.results) == [2]


def test_enough_feedback_overturns_reference_scores():
    machine = Machine(
        "abc", policy="voting-2-audit", references={"en:de": {"a": 0.5, "b": 0.4, "c": 0.4}}
    )
    outcomes = {"a": "u v w x", "b": "k l m n", "c": "p q r s"}
    for _ in range(20):
        machine.request("text " * 20, type="feedback", translation=outcomes["b"])
    machine.request()
    machine.answer_all(outcomes)
    assert machine.results[0].system == "b"


def test_feedback_stops_paying_for_systems_that_references_have_ruled_out():
    machine = Machine("abcdefgh", policy="voting-2-audit")
    outcomes = {name: f"{name} {name} {name}" for name in "abcdefgh"} | {"b": "u v w x"}
    for _ in range(5):
        machine.request("text " * 20, type="feedback", translation="u v w x")
        asked = len(machine.jobs)
        machine.answer_all(outcomes)
    assert asked == 3


@given(st.randoms(use_true_random=True))
def test_no_warned_candidate_beats_an_unwarned_one_and_each_result_has_a_quality(random: Random):
    machine = Machine(**random_voting(random), share=random.random() < 0.5)
    for _ in range(25):
        machine.request(task=random.choice("st"), **random_fields(random))
    while machine.jobs:
        machine.answer(
            random.randrange(len(machine.jobs)),
            warnings=tuple(code for code in WARNINGS if random.random() < 0.15),
            confidence=random.choice([None, 0.0, random.random(), 1.0]),
        )
    for result in machine.results:
        assert (result.quality is None) == (result.system is None)
        if result.system:
            assert 0 <= result.quality <= 1
            assert bool(result.warnings) == all(each.warnings for each in result.candidates)


def test_early_warnings_do_not_unseat_the_best_by_references_for_good():
    machine = audit(committee=1, references={"en:de": {"fair": 0.4, "good": 0.39, "best": 0.3}})

    def marks(system, _random):
        return {"warnings": ("numbers",)} if system == "fair" else {}

    translate(machine, 6, marks=marks)
    assert favourite(translate(machine, 1000)[-100:]) == "fair"


def test_the_best_by_references_is_asked_alone_whatever_it_costs():
    scores = {"fair": 0.4, "good": 0.39, "best": 0.3}
    machine = audit(committee=1, references={"en:de": scores}, costs={"fair": 100})
    assert {result.system for result in translate(machine, 10)} == {"fair"}
