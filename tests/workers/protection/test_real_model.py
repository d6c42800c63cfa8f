"""The faults known from other translators, on real t5-small weights."""

import itertools
import re

import pytest

from polyvote import Request, Translator
from tests.support.verifier import verify_identical

pytestmark = pytest.mark.heavy

ECOSYSTEM = """
[glossaries]
"en:de" = "terms.csv"

[systems.t5-small]
engine = "ctranslate2"
model = "google-t5/t5-small"
pairs = ["en:de"]
device = "cpu"
threads = 1
"""


def write_ecosystem(folder, voting=""):
    (folder / "terms.csv").write_text("parcel;Sendung\naccount;Konto\n")
    (folder / "polyvote.toml").write_text(f"[voting]\n{voting}\n{ECOSYSTEM}")
    return folder / "polyvote.toml"


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    with Translator(write_ecosystem(tmp_path_factory.mktemp("protected"))) as translator:
        yield lambda text: translator.translate(text, source="en", target="de").text


@pytest.mark.parametrize(
    ("text", "pieces"),
    [
        ("Thanks 🙂 see you at the station tomorrow.", ["Dank", " 🙂 ", "morgen", "Station"]),
        (
            "Hello {{user_name}}, you have %1$d new messages.",
            ["Hallo {{user_name}}, Sie haben %1$d neue Nachrichten."],
        ),
        ("The amendments cost ¥5.", ["Änderungsanträge kosten ¥5."]),
        ("The temperature is < 5 degrees in Austria.", ["< 5 Grad", "Österreich"]),
        ("Mr Muñoz paid ₹1,500.50 for 50 m².", ["Herr Muñoz", "₹1,500.50 für 50 m²"]),
        ("A long‑term plan.", ["langfristiger Plan"]),
        (
            "Write to anna.b@example.org or see https://example.com/Docs.Index?Page=1.",
            ["Schreiben Sie an anna.b@example.org ", " https://example.com/Docs.Index?Page=1."],
        ),
        (
            "You have {count, plural, one {# file} other {# files}}.",
            ["Sie haben {count, plural, one {# Datei} other {# Dateien}}."],
        ),
        ("Please do <g1>not</g1> close the window.", ["das Fenster <g1>nicht</g1>."]),
        ("You can <b>delete</b> your account.", ["Ihr Konto <b>löschen</b>."]),
        (
            "Run <x1/> to start <g2>the <g3>new</g3> server</g2>.",
            ["<x1/>", "<g2>den <g3>neuen</g3> Server</g2>"],
        ),
        ('Failed to remove temporary file "%s".', ['temporäre Datei "%s"']),
        ("YOUR ORDER HAS BEEN SHIPPED", ["IHRE BESTELLUNG"]),
        ("We have sent the parcel.", ["Sendung"]),
    ],
)
def test_it_is_kept_and_the_rest_is_translated(german, text, pieces):
    translation = german(text)
    assert [piece for piece in pieces if piece not in translation] == []


def test_html_sent_as_plain_text_is_not_translated_in_fragments(german):
    """tests/polyvote/documents/test_with_t5.py has it as HTML."""
    translation = german("<p>The meeting was\nmoved to <b>Friday</b> morning.</p>")
    assert re.fullmatch(r"<p>Das Treffen wurde \w+ <b>Freitag\w*</b> verschoben.</p>", translation)


def test_columns_stay_apart(german):
    assert german("Monday\tFriday     Sunday") == "Montag\tFreitag     Sonntag"


def test_a_short_text_is_not_repeated(german):
    assert german("Menu") == "Menü"


def test_a_paragraph_of_3000_words_keeps_every_sentence(german):
    places = itertools.cycle(["Paris", "London", "Berlin", "Madrid", "Dublin"])
    sentences = [
        f"The old teacher took the train to {next(places)} with {number} of her students."
        for number in range(101, 333)
    ]
    text = " ".join([*sentences, "The story ends in Vienna."])
    assert len(text.split()) > 3000
    translation = german(text)
    assert [number for number in range(101, 333) if str(number) not in translation] == []
    assert translation.endswith("Wien.")
    assert "teacher" not in translation


def test_the_switch_turns_it_off(tmp_path):
    with Translator(write_ecosystem(tmp_path, "protect = false")) as translator:
        assert "Paket" in translator.translate("The parcel is here.", source="en", target="de").text


def test_kafka_gives_the_same_results_and_marks(pipeline):
    write_ecosystem(pipeline.ecosystem.parent, "window = 1")
    texts = ["Hello {{user_name}} 🙂", "The parcel is <b>here</b>.", "Open your account."]
    requests = [("chat", Request(text, "en", "de", id=text)) for text in texts]
    pipeline.start_parts()
    receipts = pipeline.send(requests)
    results = pipeline.wait_for_results(len(requests))
    verify_identical(requests, receipts, results, pipeline.ecosystem)
    assert results[receipts[0]]["text"] == "Hallo {{user_name}} 🙂"
    marks = [results[receipt]["candidates"][0].get("repaired") for receipt in receipts]
    assert marks == [None, True, None]
