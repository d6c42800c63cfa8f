"""Checks outrank the majority, from the engines to the result."""

from typing import get_args

import pytest

from polyvote import EcosystemError, Translator
from polyvote_schemas.ecosystem import PolicyName
from tests.support.documents import record_systems
from tests.support.services import table

PAIR = {"source": "en", "target": "de"}
LONG = "The parcel that you ordered last week will arrive at your door on Monday morning."
LONG_IN_GERMAN = (
    "Das Paket, das Sie letzte Woche bestellt haben, kommt am Montagmorgen bei Ihnen an."
)
ENGINE = """
class Logged:
    def __init__(self, log, answer=None):
        self.log, self.answer = log, answer

    def translate(self, texts, source, target):
        with open(self.log, "a") as log:
            log.writelines(text + "\\n" for text in texts)
        return [self.answer or "Wort " + text[::-1].lower() for text in texts]
"""


def vote(folder, source, wrong, right, policy="voting-1", more=""):
    path = record_systems(folder, [source], a=[wrong], b=[wrong], c=[right])
    path.write_text(path.read_text().replace('"voting-1"', f'"{policy}"\n{more}'))
    return Translator(path).translate(source, **PAIR)


@pytest.mark.parametrize("policy", get_args(PolicyName))
@pytest.mark.parametrize(
    ("source", "wrong", "right", "code"),
    [
        ("Good morning.", "Good morning.", "Guten Morgen.", "untranslated"),
        ("We refunded 250 euros.", "Wir erstatteten 25 Euro.", "250 Euro sind zurück.", "numbers"),
        (LONG, "Das Paket.", LONG_IN_GERMAN, "length"),
    ],
)
def test_a_majority_with_a_plain_fault_loses(tmp_path, policy, source, wrong, right, code):
    result = vote(tmp_path, source, wrong, right, policy)
    assert (result.text, result.warnings) == (right, ())
    assert {c.system: c.warnings for c in result.candidates} == {
        "a": (code,),
        "b": (code,),
        "c": (),
    }


def test_without_protection_the_majority_stands(tmp_path):
    result = vote(tmp_path, "Good morning.", "Good morning.", "Guten Tag.", more="protect = false")
    assert (result.text, result.warnings) == ("Good morning.", ())


def test_if_all_are_warned_the_slightest_fault_wins_and_says_so(tmp_path):
    source = "We refunded 250 euros to your account."
    result = vote(tmp_path, source, source, "Wir haben Ihrem Konto 25 Euro erstattet.")
    assert (result.system, result.warnings) == ("c", ("numbers",))
    assert result.quality < vote(tmp_path, source, source, "250 Euro sind auf dem Konto.").quality


def engines(folder, voting="", **options):
    (folder / "logged.py").write_text(ENGINE)
    tables = [f"[voting]\n{voting}\n"]
    for name in "abc":
        tables.append(table(name, "python", ["en:de"], factory="logged.py:Logged"))
        tables.append(f'options.log = "{folder / "log"}"\n')
        tables += [f"options.{key} = {value}\n" for key, value in options.items()]
    (folder / "log").write_text("")
    (folder / "polyvote.toml").write_text("".join(tables))
    return Translator(folder / "polyvote.toml")


def asked(folder):
    return (folder / "log").read_text().splitlines()


def test_text_in_the_target_language_comes_back_with_no_decode(tmp_path):
    result = engines(tmp_path).translate(LONG_IN_GERMAN, **PAIR)
    assert (result.status, result.text, result.system) == ("ok", LONG_IN_GERMAN, None)
    assert asked(tmp_path) == []
    engines(tmp_path, "protect = false").translate(LONG_IN_GERMAN, **PAIR)
    assert asked(tmp_path) == [LONG_IN_GERMAN] * 3


def test_feedback_costs_no_decode_for_a_candidate_that_is_known(tmp_path):
    translator = engines(tmp_path, 'policy = "voting-2-audit"')
    translator.translate(LONG, **PAIR)
    translator.feedback(LONG, LONG_IN_GERMAN, **PAIR)
    assert asked(tmp_path) == [LONG] * 3
    translator.feedback("Another text.", "Ein anderer Text.", **PAIR)
    assert asked(tmp_path)[3:] == ["Another text."] * 3


@pytest.mark.parametrize(
    ("returned", "expected"), [('["Haus", 0.25]', 0.25), ('["Haus", 7]', None)]
)
def test_an_engine_may_report_its_confidence(tmp_path, returned, expected):
    result = engines(tmp_path, answer=returned).translate("House", **PAIR)
    assert {candidate.confidence for candidate in result.candidates} == {expected}
    assert result.status == ("ok" if expected else "failed")


def test_a_recorded_system_keeps_its_confidences(tmp_path):
    path = record_systems(tmp_path, ["House", "Dog"], a=["Haus", "Hund"])
    path.write_text(path.read_text() + 'confidences = "sure.txt"\n')
    (tmp_path / "sure.txt").write_text("0.9\n0,2\n")
    sure, unsure = Translator(path).stream(["House", "Dog"], **PAIR)
    assert (sure.candidates[0].confidence, unsure.candidates[0].confidence) == (0.9, 0.2)
    assert sure.quality > unsure.quality
    (tmp_path / "sure.txt").write_text("0.9\n-1.5\n")
    with pytest.raises(EcosystemError, match=r"systems\.a\.confidences: .*line 2"):
        Translator(path).translate("House", **PAIR)
