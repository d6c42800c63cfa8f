import pytest

from polyvote import Request, Translator, UsageError
from polyvote_schemas import limits
from polyvote_streams.tasks.intake import UnreadableError, read_entry
from tests.support.machine import Machine, encoded

RIGHT, WRONG = "das Ufer des Flusses ist steil", "die Bank des Stroms ist hoch"
SOURCE = "The bank of the river is steep, and the way down is not to be recommended in the rain."


def give_feedback(machine, count=1):
    for _ in range(count):
        machine.request(SOURCE, type="feedback", translation=RIGHT)


@pytest.mark.parametrize("systems", ["ab", "abc", "abcde", "abcdefghijkl"])
def test_feedback_overrules_a_majority_that_shares_a_mistake(systems):
    machine = Machine(systems, policy="voting-2-audit")
    outcomes = dict.fromkeys(systems, WRONG) | {"b": RIGHT}
    for _ in range(200):
        machine.request(SOURCE)
    give_feedback(machine, 10)
    for _ in range(30):
        machine.request(SOURCE)
    machine.answer_all(outcomes)
    assert [result.text for result in machine.results] == [WRONG] * 200 + [RIGHT] * 30
    assert [result.sequence for result in machine.results] == list(range(230))


@pytest.mark.parametrize("policy", ["voting-2-real", "voting-2-binary"])
def test_the_papers_bandits_score_every_system_against_it(policy):
    machine = Machine(policy=policy)
    give_feedback(machine, 20)
    assert sorted(machine.asked) == list("abcde")
    machine.request(SOURCE)
    machine.answer_all(dict.fromkeys("acde", WRONG) | {"b": RIGHT})
    [result] = machine.results
    assert (result.sequence, result.text) == (0, RIGHT)


def test_a_policy_that_learns_nothing_pays_nothing_for_it():
    machine = Machine(policy="voting-1")
    give_feedback(machine)
    assert (machine.jobs, machine.results) == ([], [])
    assert machine.dispatcher.tasks["task"].is_idle


def test_it_obeys_max_decodes():
    machine = Machine(policy="voting-2-audit", max_decodes=4)
    give_feedback(machine)
    assert len(machine.jobs) == 4


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "translation"),
        ({"translation": " "}, "translation"),
        ({"translation": "x" * (limits.TEXT_BYTES + 1)}, "is over"),
        ({"translation": "x", "format": "pdf"}, "format"),
        ({"translation": "x", "domain": "d" * 65}, "domain"),
        ({"translation": "x", "target": "fr"}, "no system translates"),
    ],
)
def test_feedback_that_cannot_be_used_is_rejected(recordings, fields, cause):
    with pytest.raises(UnreadableError, match=cause) as raised:
        Machine().rules.check_feedback(read_entry(encoded("text", type="feedback", **fields), 0, 0))
    assert raised.value.reason == "bad_feedback"
    request = Request("text", "en", **{"target": "de", "type": "feedback"} | fields)
    with pytest.raises(UsageError, match=cause):
        list(Translator(recordings.path).submit([("task", request)]))


def test_a_translation_in_an_ordinary_request_is_ignored():
    machine = Machine()
    machine.request(translation=RIGHT)
    machine.answer_all()
    assert [result.status for result in machine.results] == ["ok"]


def test_the_api_call_teaches_its_own_task_alone(recordings):
    pair = {"source": "en", "target": "de"}
    with Translator(recordings.path, policy="voting-2-audit") as translator:
        for text, trusted in zip(recordings.sources[:15], recordings.outputs["poor"], strict=False):
            assert translator.feedback(text, trusted, task="taught", **pair) is None
        taught, other = (
            translator.translate(recordings.sources[20], task=task, **pair)
            for task in ("taught", "other")
        )
    assert (taught.sequence, taught.system) == (0, "poor")
    assert other.system != "poor"
