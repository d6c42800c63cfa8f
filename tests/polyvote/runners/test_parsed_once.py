"""How often a request's text is read on its way through the memory, the task and three systems."""

import sys
from collections import Counter

import pytest

from polyvote import Request, Translator
from polyvote._runners import local_pipeline
from polyvote_text.html.tokens import html_tokens
from polyvote_text.language_model import language_model
from polyvote_text.placeholders.parsing import parse
from polyvote_text.sentences import split_sentences

SYSTEMS = {"a": "Ding", "b": "Teil", "c": "Stück"}
SYSTEM = """
[systems.{name}]
engine = "python"
factory = "engine.py:Engine"
pairs = ["en:de"]
options = {{ word = "{word}" }}
"""
ENGINE = """
import re

class Engine:
    def __init__(self, word):
        self._word = word

    def translate(self, texts, source, target):
        return [re.sub(r"[a-z]{3,}", lambda found: self._word + found[0], text) for text in texts]
"""


@pytest.fixture
def translator(tmp_path):
    systems = "".join(SYSTEM.format(name=name, word=word) for name, word in SYSTEMS.items())
    (tmp_path / "polyvote.toml").write_text(f"[memory]\n{systems}", encoding="utf-8")
    (tmp_path / "engine.py").write_text(ENGINE)
    with Translator(tmp_path / "polyvote.toml") as translator:
        translator.translate("Load the systems.", source="en", target="de")
        yield translator


@pytest.fixture
def calls_of(translator, monkeypatch):
    """Count a function's calls by their text, under whichever name a module has it."""

    def calls_of(function):
        calls = Counter()

        def counted(text, *arguments):
            calls[text] += 1
            return function(text, *arguments)

        for name, module in list(sys.modules.items()):
            if name.startswith("polyvote") and vars(module).get(function.__name__) is function:
                monkeypatch.setattr(module, function.__name__, counted)
        return calls

    return calls_of


def translated(translator, *texts, format="text"):
    return list(translator.submit(("t", Request(t, "en", "de", format=format)) for t in texts))


@pytest.mark.parametrize(
    "text", ["The parcel left our store this morning.", "Hello {name}. Your 3 parcels have left."]
)
def test_a_plain_text_and_each_candidate_are_parsed_once(translator, calls_of, monkeypatch, text):
    parsed, split, detected = calls_of(parse), calls_of(split_sentences), []
    odds = language_model().odds
    monkeypatch.setattr(
        language_model(), "odds", lambda *asked: detected.append(asked) or odds(*asked)
    )
    [result] = translated(translator, text)
    candidates = {candidate.text for candidate in result.candidates}
    assert len(candidates) == 3
    assert {text, *candidates} <= parsed.keys()
    assert set(parsed.values()) == {1}
    assert max(split.values(), default=1) == 1
    assert len(detected) == 1


def test_a_paragraph_is_read_once_and_each_system_writes_its_own(translator, calls_of):
    read, parsed = calls_of(html_tokens), calls_of(parse)
    html = '<p>Open <a href="/x">the door</a> at 9.</p>'
    [result] = translated(translator, html, format="html")
    pages = {
        name: f'<p>O{word}pen <a href="/x">{word}the {word}door</a> at 9.</p>'
        for name, word in SYSTEMS.items()
    }
    assert {candidate.system: candidate.text for candidate in result.candidates} == pages
    assert read == Counter([html, *pages.values()])
    assert set(parsed.values()) == {1}


def test_only_so_much_stays_parsed_while_it_waits(translator, calls_of, monkeypatch):
    first, second = "<p>Open the door.</p>", "<p>Shut the gate.</p>"
    monkeypatch.setattr(local_pipeline, "_CHARACTERS_KEPT_PARSED", len(first))
    read = calls_of(html_tokens)
    translated(translator, first, second, format="html")
    assert (read[first], read[second]) == (1, 2)
    # The room is free again.
    translated(translator, third := "<p>Lock the shed.</p>", format="html")
    assert read[third] == 1
