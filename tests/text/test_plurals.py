import pytest

from polyvote_text.plurals import plural_sources

COUNTED = {"one": "%d file", "other": "%d files"}


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", "one other"),
        ("ro", "one few other"),
        ("fr-CA", "one many other"),
        ("RU_ru", "one few many other"),
        ("ar", "zero one two few many other"),
        ("zh-Hant", "other"),
        ("no", "one other"),
        ("iw", "one two other"),
        ("ron", "one few other"),
        ("qqq", "one other"),
    ],
)
def test_a_language_gets_its_forms_and_only_one_is_made_from_the_singular(target, forms):
    sources = plural_sources(COUNTED, target)
    assert list(sources) == forms.split()
    assert all(source == ("one" if form == "one" else "other") for form, source in sources.items())


def test_a_message_with_no_count_serves_only_its_own_number():
    messages = {"zero": "No files", "one": "One file", "other": "# files"}
    assert plural_sources(messages, "ru")["one"] == "other"
    assert plural_sources(messages, "pl")["one"] == "one"
    assert plural_sources(messages, "lv")["zero"] == "other"
    assert plural_sources(messages, "ar")["zero"] == "zero"


def test_a_source_with_no_other_gives_its_last_form():
    russian = {"one": "%d файл", "few": "%d файла", "many": "%d файлов"}
    assert plural_sources(russian, "ro") == {"one": "one", "few": "few", "other": "many"}


def test_ordinals_have_their_own_forms():
    english = {"one": "#st", "two": "#nd", "few": "#rd", "other": "#th"}
    assert plural_sources(english, "de", is_ordinal=True) == {"other": "other"}
    assert plural_sources(english, "fr", is_ordinal=True) == {"one": "one", "other": "other"}
