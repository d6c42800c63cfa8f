"""Protection around the remote and Python engines, as an ecosystem file sets it up."""

import pytest

from polyvote import Request, Translator
from tests.support.services import completion, shout, table

TEXT = "Hello {{user_name}}, you have %1$d new messages."
PROTECTED = "HELLO {{user_name}}, YOU HAVE %1$d NEW MESSAGES."
OWN_ENGINE = """
class Shouting:
    def translate(self, texts, source, target):
        return [text.upper() for text in texts]
"""


def shout_all(call):
    asked = call.body["q"]
    answer = asked.upper() if isinstance(asked, str) else [text.upper() for text in asked]
    return 200, {"translatedText": answer}


@pytest.fixture(params=["openai", "libretranslate", "python"])
def shouting(request, serve, tmp_path):
    if request.param == "python":
        (tmp_path / "own.py").write_text(OWN_ENGINE)
        return table("loud", "python", factory="own.py:Shouting")
    service = serve(shout if request.param == "openai" else shout_all)
    return table("loud", request.param, url=service.url)


def result_of(folder, ecosystem, text, **fields):
    (folder / "polyvote.toml").write_text(ecosystem)
    with Translator(folder / "polyvote.toml") as translator:
        [result] = translator.submit([("task", Request(text, "en", "de", **fields))])
    return result


@pytest.mark.parametrize(("protect", "expected"), [("true", PROTECTED), ("false", TEXT.upper())])
def test_the_switch_decides(tmp_path, shouting, protect, expected):
    assert result_of(tmp_path, f"[voting]\nprotect = {protect}\n{shouting}", TEXT).text == expected


def test_an_html_request_keeps_its_tags_and_placeholders(tmp_path, shouting):
    result = result_of(tmp_path, shouting, "<p>Hi <a href=x>dear {name}</a>.</p>", format="html")
    assert result.text == "<p>HI <a href=x>DEAR {name}</a>.</p>"


def test_a_glossary_decides_against_the_majority(tmp_path, serve):
    def translator(word):
        return serve(lambda call: completion(call.text.replace("parcel", word))).url

    (tmp_path / "terms.tsv").write_text("parcel\tSendung\n")
    words = {"a": "Paket", "b": "Paket", "c": "Sendungen"}
    systems = "".join(table(name, "openai", url=translator(word)) for name, word in words.items())
    result = result_of(tmp_path, f'[glossaries]\n"en:de" = "terms.tsv"\n{systems}', "one parcel")
    assert (result.system, result.text) == ("c", "one Sendungen")
    assert {c.text for c in result.candidates if c.repaired} == {"one Sendung"}
    assert all(("forced_term" in c.warnings) == c.repaired for c in result.candidates)


def test_prose_costs_one_call(tmp_path, serve):
    service = serve(shout)
    text = "Prices rose 5% (to $20) at 10:30. Tom & Jerry wrote: “no, no, no”... It was 3 < 4."
    assert result_of(tmp_path, table("a", "openai", url=service.url), text).text == text.upper()
    assert [call.text for call in service.calls] == [text]
