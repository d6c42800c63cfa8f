"""Documents and HTML requests with real t5-small weights."""

import re

import pytest

from polyvote import Request, Translator
from polyvote._cli.main import run
from tests.workers.systems import T5_SMALL

WRAPPED = "<p>The meeting was\nmoved to <b>Friday</b> morning.</p>"


@pytest.fixture(scope="module")
def ecosystem(tmp_path_factory):
    path = tmp_path_factory.mktemp("t5") / "polyvote.toml"
    keys = f'engine = "ctranslate2"\nmodel = "{T5_SMALL}"\npairs = ["en:de"]\ndevice = "cpu"'
    path.write_text(f"[systems.t5-small]\n{keys}\n")
    return path


def sentence(opening, closing):
    """The verb can reach the end only if the sentence was translated whole."""
    return rf"Das Treffen wurde [a-z ]+ {opening}Freitag\w*{closing}[\w ]* verschoben\."


IN_HTML = f"<p>{sentence('<b>', '</b>')}</p>"
IN_MARKDOWN = sentence(r"\*\*", r"\*\*") + "\n"


def test_a_request_is_not_translated_in_fragments(ecosystem):
    [result] = Translator(ecosystem).submit([("t", Request(WRAPPED, "en", "de", format="html"))])
    assert re.fullmatch(IN_HTML, result.text)


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.html", WRAPPED, IN_HTML),
        ("a.md", "The meeting was\nmoved to **Friday** morning.\n", IN_MARKDOWN),
    ],
)
def test_a_file_is_not_translated_in_fragments(ecosystem, tmp_path, capfd, name, source, expected):
    (tmp_path / name).write_text(source)
    pair = ["--from", "en", "--to", "de"]
    assert run(["translate", str(tmp_path / name), "-e", str(ecosystem), *pair]) == 0
    assert re.fullmatch(expected, capfd.readouterr().out)
