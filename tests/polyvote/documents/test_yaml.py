import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from polyvote_schemas.errors import UsageError
from tests.support.documents import read, translated


@pytest.mark.parametrize(
    "source",
    [
        "# a note\na: word  # another\nb:\n  - 'word'\n  - \"word %{name}\"\n",
        "café: {b: word, c: [word, 1, true, ~]}\nd: :symbol\n😀: word\nlast: word",
        "a: &anchor word\nb: *anchor\nc: !ruby/regexp /kept/\n",
        "a: |\n  word.\n  word.\n\nb: >-\n  word\n---\nc: word\n",
        "date:\n  order: [day, month]\n",
        "",
    ],
)
def test_only_the_strings_change(source):
    assert translated(source, "yaml") == source.replace("word", "WORD")


@pytest.mark.parametrize(("target", "key"), [("de", "de"), ("pt-BR", "pt-BR"), ("no", '"no"')])
def test_a_rails_file_is_put_under_the_target(target, key):
    result = translated("en: # a note\n  a: word\n", "yaml", target=target)
    assert result == f"{key}: # a note\n  a: WORD\n"
    assert [message.key for message in read(result, "yaml", target).messages] == ["a"]


@pytest.mark.parametrize(
    "source",
    [
        "box:\n  zero: none\n  one: a box\n  other: '%{count} boxes'\n",
        "box: {zero: none, one: a box, other: '%{count} boxes'}",
    ],
)
@pytest.mark.parametrize(("target", "forms"), [("ro", ["one", "few", "other"]), ("ja", ["other"])])
def test_a_plural_gets_the_targets_forms(source, target, forms):
    expected = {form: "A BOX" if form == "one" else "%{count} BOXES" for form in forms}
    result = yaml.safe_load(translated(source, "yaml", target=target))
    assert result == {"box": {"zero": "NONE", **expected}}


WORDS = ["a", " ", ": ", " #", "'a", '"', "\\", "- ", "[", "{", ",", "*", "&", "no", "1", "~", "é"]


@pytest.mark.parametrize(
    "source", ["k: a", "k: 'a'", 'k: "a"', "{k: a}", "k: |-\n  a", "k: >-\n a"]
)
@given(st.lists(st.sampled_from(WORDS)).map("".join).map(str.strip).filter(bool))
def test_any_translation_stays_that_string(source, text):
    assert yaml.safe_load(translated(source, "yaml", lambda _: text)) == {"k": text}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a: b\n c: [", "not YAML: line 2"),
        ("en: {a: b}\nfr: {a: c}", "several languages"),
        ("[" * 200 + "]" * 200, "nested more than"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(source, cause):
    with pytest.raises(UsageError, match=cause):
        read(source, "yaml")
