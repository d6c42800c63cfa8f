import pytest
from lxml import etree

from polyvote._documents.formats import read_document
from polyvote_schemas.errors import UsageError
from tests.support.documents import shouted, texts, translated

REVIEW = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'


def first(units, language="de"):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- a note -->'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file source-language="en" target-language="{language}"><body>{units}</body></file>'
        "</xliff>\n"
    )


def second(units, language=""):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"'
        f'{language}><file id="f">{units}</file></xliff>\n'
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a <g id="1">b <x id="2"/></g> c', 'A <g id="1">B <x id="2"/></g> C'),
        ('a <ph id="1">code</ph>', 'A <ph id="1">code</ph>'),
        (
            'a <bpt id="1">&lt;b&gt;</bpt>b<ept id="1">&lt;/b&gt;</ept>',
            'A <bpt id="1">&lt;b&gt;</bpt>B<ept id="1">&lt;/b&gt;</ept>',
        ),
        ('a <mrk mtype="protected">b</mrk>', 'A <mrk mtype="protected">b</mrk>'),
        ("a &lt; b &amp; <!-- c --> d", "A &lt; B &amp; <!-- c --> D"),
    ],
)
def test_version_1_gets_a_target_after_its_source(source, target):
    unit = '<trans-unit id="a">\n <source>{}</source>{}\n <note>n</note></trans-unit>'
    assert translated(first(unit.format(source, "")), "xliff") == first(
        unit.format(source, f"\n {REVIEW}{target}</target>")
    )


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ('a <pc id="1">b</pc> <ph id="2"/>', 'A <pc id="1">B</pc> <ph id="2"/>'),
        ('a <sc id="1"/>b<ec startRef="1"/>', 'A <sc id="1"/>B<ec startRef="1"/>'),
        ('a <mrk id="1" translate="no">b</mrk>', 'A <mrk id="1" translate="no">b</mrk>'),
        (
            'a <sm id="1" translate="no"/>b<em startRef="1"/> c',
            'A <sm id="1" translate="no"/>b<em startRef="1"/> C',
        ),
    ],
)
def test_version_2_gets_a_target_a_state_and_a_language(source, target):
    unit = '<unit id="a"><segment{}><source>{}</source>{}</segment></unit>'
    state = ' state="translated" subState="polyvote:needs-review"'
    assert translated(second(unit.format("", source, "")), "xliff") == second(
        unit.format(state, source, f"<target>{target}</target>"), ' trgLang="de"'
    )


def test_only_units_that_await_a_translation_are_sent():
    units = """
    <trans-unit id="1"><source>done</source><target>fertig</target></trans-unit>
    <trans-unit id="2"><source>OK</source><target>OK</target></trans-unit>
    <trans-unit id="3"><source>copied</source><target state="new">copied</target></trans-unit>
    <trans-unit id="4"><source>empty</source><target/>
      <alt-trans><source>match</source><target>Treffer</target></alt-trans></trans-unit>
    <group translate="no"><trans-unit id="5"><source>never</source></trans-unit>
      <trans-unit id="6" translate="yes"><source>wrapped
        Line</source></trans-unit></group>
    <trans-unit id="7"><source>One. Two.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk>
      <mrk mtype="seg" mid="2">Two.</mrk></seg-source></trans-unit>"""
    assert texts(first(units), "xliff") == ["copied", "empty", "wrapped Line", "One.", "Two."]
    result = translated(first(units), "xliff")
    assert f"<source>copied</source>{REVIEW}COPIED</target></trans-unit>" in result
    assert f'</seg-source>{REVIEW}<mrk mtype="seg" mid="1">ONE.</mrk>' in result
    assert translated(first(units), "xliff", lambda _: None) == first(units)
    with pytest.raises(UsageError, match="into fr, but --to is de"):
        translated(first(units, "fr"), "xliff")


def test_translated_text_stays_text():
    source = first('<trans-unit id="a"><source>a</source></trans-unit>')
    result = translated(source, "xliff", lambda _: '<g id="1">&e;]]>\x01"')
    target = etree.fromstring(result.encode()).find(".//{*}target")
    assert (target.text, len(target)) == ('<g id="1">&e;]]> "', 0)


def test_an_external_entity_is_not_resolved(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    doctype = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    source = first('<trans-unit id="a"><source>see &e;</source></trans-unit>')
    source = source.replace("<!-- a note -->", doctype)
    assert texts(source, "xliff") == ["see <x1/>"]
    assert f"{REVIEW}SEE &e;</target>" in translated(source, "xliff")


def test_the_declared_encoding_is_read():
    source = first('<trans-unit id="a"><source>café</source></trans-unit>')
    document = read_document(source.replace("UTF-8", "UTF-16").encode("utf-16"), "", "xliff", "de")
    document.units[0].accept(shouted(document.units[0].text))
    assert document.written() == translated(source, "xliff")


def test_angulars_codes_are_pairs_and_its_choices_are_whole():
    source = """<xliff version="1.2"><file><trans-unit><source xml:space="preserve">{N, plural,
      other {See <x id="START_LINK_1"/>all<x id="CLOSE_LINK"/>.}
    }</source></trans-unit></file></xliff>"""
    assert texts(source, "xliff") == ["{N, plural, other {See <g1>all</g1>.} }"]


def test_a_parsers_error_is_one_line():
    with pytest.raises(UsageError, match=r"\Asample: not well-formed XML: .*line 1.*\Z"):
        texts("<xliff>a\0</xliff>", "xliff")


@pytest.mark.parametrize(("state", "sent"), [("", ["a"]), (' state="translated"', [])])
def test_a_copy_with_no_state_is_untranslated_in_version_2(state, sent):
    unit = f'<unit id="1"><segment{state}><source>a</source><target>a</target></segment></unit>'
    assert texts(second(unit), "xliff") == sent


def test_an_empty_sentence_is_filled_beside_a_translated_one():
    def unit(opening, second_sentence):
        marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
        return first(
            '<trans-unit id="1"><source>one. two.</source>'
            f"<seg-source>{marks.format('one.', 'two.')}</seg-source>"
            f"{opening}{marks.format('Eins.', second_sentence)}</target></trans-unit>"
        )

    assert translated(unit("<target>", ""), "xliff") == unit(REVIEW, "TWO.")


def test_a_plural_form_that_is_added_has_its_inline_codes():
    source = '{n, plural, one {a box} other {<x id="N"/> boxes}}'
    unit = f'<trans-unit id="1"><source>{source}</source></trans-unit>'
    expected = source.replace("other", 'few {<x id="N"/> boxes} other')
    assert f"{expected}</target>" in translated(first(unit, "ro"), "xliff", str, target="ro")
