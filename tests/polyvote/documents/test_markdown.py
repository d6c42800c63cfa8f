import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.documents import read, texts, translated

render = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("It was\nmoved to **Friday** _noon_.\n", "IT WAS MOVED TO **FRIDAY** _NOON_.\n"),
        ("## a title ## \n\nother\n=====\n", "## A TITLE ## \n\nOTHER\n=====\n"),
        ("# title {#anchor}", "# TITLE {#anchor}"),
        ("---\ntitle: a\n---\nb\n", "---\ntitle: A\n---\nB\n"),
        ("+++\ntitle = 'a'\n+++\nb\n", '+++\ntitle = "A"\n+++\nB\n'),
        ("a\n\n```sh\nb\n```\n\n    c\n", "A\n\n```sh\nb\n```\n\n    c\n"),
        ("run `` a`b `` or $x_i$ for $5", "RUN `` a`b `` OR $x_i$ FOR $5"),
        ('see [it](<a b> "c") ![a cat](d.png)', 'SEE [IT](<a b> "c") ![A CAT](d.png)'),
        ("see [it] or [it][]\n\n[it]: /a", "SEE [IT][it] OR [IT][it]\n\n[it]: /a"),
        ("at **https://a.org/b_(c)?d&e**, <x@y.z>", "AT **https://a.org/b_(c)?d&e**, <x@y.z>"),
        ("hi {{ a_b }} {% c %} :tada: [[d]]", "HI {{ a_b }} {% c %} :tada: [[d]]"),
        ("> 1. one\n>    two  \n>    Three\n", "> 1. ONE TWO  \n>    THREE\n"),
        ("- [x] done\n- [ ] not\\\n  Yet", "- [x] DONE\n- [ ] NOT\\\n  YET"),
        ("> [!NOTE]\n> mind it", "> [!NOTE]\n> MIND IT"),
        (":::tip\nmind it\n:::", ":::tip\nMIND IT\n:::"),
        ("a[^n]\n\n[^n]: b\n[^m]: c\n", "A[^n]\n\n[^n]: B\n[^m]: C\n"),
        ("| a | a |\n|-|:-:|\n| `b\\|c` d | e\\|f |", "| A | A |\n|-|:-:|\n| `b\\|c` D | E\\|F |"),
        ("a <kbd>b</kbd> <!-- c --> <i>d</i>", "A <kbd>b</kbd> <!-- c --> <i>D</i>"),
        (" <div>\n  <p>a</p>\n </div>\n\nb", " <div>\n  <p>A</p>\n </div>\n\nB"),
        ("<div translate=no>\n\na\n\n</div>\n\nb", "<div translate=no>\n\na\n\n</div>\n\nB"),
        ("a <code> b\n\nc", "A <code> b\n\nC"),
        ("a \\* b &amp; snake_case in C#", "A \\* B & SNAKE_CASE IN C#"),
        ("a  \n    - 1", "A  \n\\- 1"),
        ("", ""),
    ],
)
def test_only_the_words_change(source, expected):
    assert translated(source, "markdown") == expected


def test_a_sentence_is_whole_across_lines_and_markup():
    source = "> The meeting was\n> moved to **Friday** in `room 4`.\n"
    assert texts(source, "markdown") == ["The meeting was moved to <g1>Friday</g1> in <x2/>."]


def test_a_unit_that_fails_keeps_its_lines():
    source = "one\ntwo &copy;\n\nthree\n"
    result = translated(source, "markdown", {"three": "drei"}.get)
    assert result == "one\ntwo &copy;\n\ndrei\n"


def test_emphasis_survives_where_markdown_could_not_mark_it():
    result = translated("a **b** c", "markdown", lambda _: "これは<g1>「金曜」</g1>です")
    assert render(result) == "<p>これは<strong>「金曜」</strong>です</p>\n"


TEXT = st.text("\\`*_[]()<>&#!|~-+=:;.1a$ ", min_size=1).filter(str.strip).map(str.strip)


@pytest.mark.parametrize("source", ["a", "# a", "a\n===", "> - a", "| a |\n|---|", "[a](b)"])
@given(text=TEXT)
def test_translated_text_stays_text(source, text):
    before, after = (
        lxml.html.fromstring(render(markdown))
        for markdown in (source, translated(source, "markdown", lambda _: text))
    )
    assert [element.tag for element in after.iter()] == [element.tag for element in before.iter()]
    assert after.text_content().strip() == text


FRAGMENTS = ["word", " ", "\n", "\n\n", "*", "**", "_", "`", "[", "](u)", "]", "!", "> ", "- ", "#"]
FRAGMENTS += ["|", "\\", "\t", "<b>", "</b>", "<div>", "&amp;", "\n|-|\n", "  \n", "\xa0", "[^1]: "]


FRAGMENTS += [
    '!!! a "word"\n',
    "    ",
    ":   ",
    ":::",
    "{.a}",
    "{{< b >}}",
    "> [!c] ",
    "---\n",
    "{d}",
]


@pytest.mark.parametrize("format", ["markdown", "mdx"])
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join))
def test_any_markdown_takes_its_own_text_back_and_loses_no_word(format, source):
    document = read(source, format)
    assert document.written() == source
    assert [unit.accept(unit.text) for unit in document.units] == [None] * len(document.units)
    assert document.written().count("word") == source.count("word")


@pytest.mark.parametrize("source", ["# set it up {#setup}", "set it up\n{: .note}"])
def test_a_blocks_attributes_stay_at_its_end(source):
    assert texts(source, "markdown") == ["set it up"]
    assert translated(source, "markdown") == source.replace("set it up", "SET IT UP")
