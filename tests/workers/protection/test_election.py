from typing import get_args

import pytest

from polyvote import Translator
from polyvote_schemas.ecosystem import PolicyName
from polyvote_schemas.work import Answer
from tests.support.machine import Machine


def vote(repaired, **voting):
    """Systems a and b agree, and c stands alone."""
    machine = Machine("abc", **voting)
    machine.request()
    for system, job in machine.jobs:
        text = "quite other words" if system == "c" else "the very same words"
        machine.dispatcher.answer(system, Answer(job.offset, text, system in repaired))
    machine.collect()
    [result] = machine.results
    return result.system, {c.system for c in result.candidates if c.repaired}


@pytest.mark.parametrize("policy", get_args(PolicyName))
def test_a_repaired_majority_loses_to_a_whole_candidate(policy):
    assert vote("ab", policy=policy) == ("c", {"a", "b"})


@pytest.mark.parametrize(("repaired", "asked"), [(False, 0), (True, 2)])
def test_a_lone_leader_that_needed_repair_gets_rivals(repaired, asked):
    priors = {"en:de": dict(zip("abcde", (0.9, 0.5, 0.4, 0.3, 0.2), strict=True))}
    machine = Machine(policy="voting-2-audit", committee=1, priors=priors)
    machine.request()
    [(system, job)] = machine.jobs
    machine.jobs.clear()
    machine.dispatcher.answer(system, Answer(job.offset, "some words", repaired))
    machine.collect()
    assert len(machine.jobs) == asked


def test_among_repaired_candidates_the_vote_is_as_usual():
    assert vote("abc", policy="voting-1") == ("a", {"a", "b", "c"})


def test_with_protection_off_a_repair_counts_for_nothing():
    assert vote("ab", policy="voting-1", protect=False) == ("a", set())


def test_a_recorded_system_is_replayed_with_its_damage(tmp_path):
    (tmp_path / "in").write_text("Menu for {name}")
    (tmp_path / "out").write_text("Menü Menü Menü Menü {Name}")
    (path := tmp_path / "polyvote.toml").write_text(
        '[systems.a]\nengine = "recorded"\npairs = ["en:de"]\nsource = "in"\noutput = "out"'
    )
    result = Translator(path).translate("Menu for {name}", source="en", target="de")
    assert (result.text, result.candidates[0].repaired) == ("Menü Menü Menü Menü {Name}", False)
