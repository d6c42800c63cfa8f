import pytest

from polyvote._documents.formats import read_file
from polyvote_schemas.errors import UsageError


def texts(name, content, **options):
    return [unit.text for unit in read_file(name, content.encode(), "de", **options).units]


@pytest.mark.parametrize("extension", ["rst", "ass", "ftl", "CSV", "tmx", "ts", "xcstrings", "odt"])
def test_a_structured_format_with_no_reader_is_refused_by_name(extension):
    with pytest.raises(UsageError, match=rf"a\.{extension}: \.{extension.lower()} .*--format text"):
        texts(f"a.{extension}", "Hello")
    assert texts(f"a.{extension}", "Hello", format="text") == ["Hello"]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ('{"a": "Hello"}', "JSON"),
        ('\ufeff\r\n// A note\r\n[\r\n {\r\n  "a" : 1}]', "JSON"),
        ('{"a": "Hello"}\n{"a": "Bye"}\n', "JSON"),
        ('["Hello", "Bye"]', "JSON"),
        ('<?xml version="1.0"?><a>Hello</a>', "XML"),
        ("<!DOCTYPE html>\n<p>Hello", "XML"),
        ('<!-- A note -->\n<TS version="2.1">\n<name>Hello</name></TS>\n', "XML"),
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.data", "a"])
def test_json_and_xml_are_refused_under_any_name(name, content, kind):
    with pytest.raises(UsageError, match=f"it is {kind}.*--format text"):
        texts(name, content)
    assert "".join(texts(name, content, format="text"))


@pytest.mark.parametrize("name", ["a.txt", "news.en", "news.pl", "news.cs", "train.src", "README"])
@pytest.mark.parametrize(
    "line",
    [
        "{name} has left.",
        "[1] See the plan.",
        '["Hello", he said.]',
        '"Hello"',
        "<first name> goes here.",
        "<b><i>Stop</i> now</b>",
        "<g1><x2/> Stop</g1>",
    ],
)
def test_prose_is_prose_however_it_starts(name, line):
    assert texts(name, line) == [line]


def test_a_document_in_utf_16_is_read():
    assert read_file("a.txt", "Café".encode("utf-16"), "de").units[0].text == "Café"
