import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote._corpus.pairs import one_line, read_pairs
from polyvote._corpus.tmx import translation_units
from polyvote._corpus.tsv import cells_of, row
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair

PAIRS = [("Good day.", "Guten Tag."), ('"No" is "no"', "Nein ist nein")]
ROWS = 'Good day.\tGuten Tag.\n"No" is "no"\tNein ist nein\n'
TMX = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en"/><body>
<tu><tuv xml:lang="DE-at"><seg>Guten <hi>Tag</hi>.</seg></tuv>
    <tuv xml:lang="en_US"><note>Greeting</note><seg>Good
  <bpt i="1">&lt;a title="<sub>x</sub>"&gt;</bpt>day<ept i="1">&lt;/a&gt;</ept>.</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Alone</seg></tuv><tuv xml:lang="fr"><seg>Seul</seg></tuv></tu>
<tu><tuv lang="en"><seg>"No" is "no"</seg></tuv><tuv lang="de"><seg>Nein ist nein</seg></tuv></tu>
</body></tmx>"""


def read(*files, pair="en:de"):
    return list(read_pairs(files, Pair.parse(pair)))


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "\ufeff" + ROWS.replace("\n", "\r\n\t\r\n\r\n"),
        ROWS.replace("\n", "\t0.93\r").strip(),
        f"Source\tTarget\n{ROWS}No translation\t\nSource\tTarget\n",
        f"Our phrases\nSpring\t\n\nEnglish\tGerman\n{ROWS}",
        'Deutsch\tEnglisch\nGuten Tag.\tGood day.\nNein ist nein\t"No" is "no"\n',
        f"English\tDeutsch\n{ROWS}",
        'id\tDE\ten-GB\n1\tGuten Tag.\tGood day.\n2\tNein ist nein\t"""No"" is ""no"""\n',
        '"Good day."\t"Guten Tag."\n"""No"" is ""no"""\t"Nein ist nein"\n',
        '"en"\t"de"\n"Good day."\t"Guten Tag."\n"""No"" is ""no"""\t"Nein ist nein"\n',
    ],
)
def test_tsv_reads_alike_however_it_was_saved(write, content):
    assert read(write("pairs.tsv", content)) == PAIRS


def test_a_first_row_of_sentences_is_no_header(write):
    first = ("I speak English.", "Ich spreche Deutsch.")
    assert read(write("a.tsv", "\t".join(first) + f"\n{ROWS}")) == [first, *PAIRS]


def test_a_quotation_keeps_its_marks(write):
    assert read(write("a.tsv", '"Yes."\t"Ja\n"No."\tNein\n')) == [
        ('"Yes."', '"Ja'),
        ('"No."', "Nein"),
    ]


@pytest.mark.parametrize("header", ["", "en\tde\n"])
@pytest.mark.parametrize(
    ("line", "pair"),
    [
        ('"One\ttwo"\tEins', ("One two", "Eins")),
        ('One\t"Eins\t""zwei"""', ("One", 'Eins "zwei"')),
        ('"Yes, he said.\tJa, sagte er."', ('"Yes, he said.', 'Ja, sagte er."')),
    ],
)
@pytest.mark.parametrize("score", ["", "\t0.9"])
def test_a_tab_in_quotation_marks_is_text_unless_the_row_needs_it(write, header, line, pair, score):
    content = f"{header}{line}\n{ROWS}".replace("\n", f"{score}\n")
    assert read(write("a.tsv", content)) == [pair, *PAIRS]


@given(st.lists(st.text('"a \t\n\u2028é').map(one_line), min_size=1))
def test_a_row_is_one_line_that_reads_back(cells):
    [line] = row(*cells).decode().splitlines()
    assert cells_of(line) == cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx_gives_the_text_without_its_markup(write, encoding):
    assert read(write("memory.TMX", TMX.format(encoding).encode(encoding))) == PAIRS


def tmx_of(english, doctype=""):
    variants = f'<tuv lang="en"><seg>{english}</seg></tuv><tuv lang="de"><seg>Ja</seg></tuv>'
    return f"{doctype}<tmx><body><tu>{variants}</tu></body></tmx>"


def test_tmx_gives_its_own_entities_and_no_comments(write):
    english = "&firm; <!-- checked --><?mark here?><![CDATA[<3]]>"
    path = write("a.tmx", tmx_of(english, '<!DOCTYPE tmx [<!ENTITY firm "Acme">]>'))
    assert read(path) == [("Acme <3", "Ja")]


@pytest.mark.parametrize(
    "doctype", ['<!DOCTYPE tmx [<!ENTITY other SYSTEM "{text}">]>', '<!DOCTYPE tmx SYSTEM "{dtd}">']
)
def test_tmx_cannot_read_another_file(write, doctype):
    text, dtd = write("other.txt", "private"), write("other.dtd", '<!ENTITY other "private">')
    path = write("a.tmx", tmx_of("Yes &other;", doctype.format(text=text, dtd=dtd)))
    with pytest.raises(UsageError, match="cannot be read as XML"):
        read(path)


def test_tmx_may_have_any_name(write):
    assert read(write("caf\udce9.tmx", tmx_of("Yes"))) == [("Yes", "Ja")]


def test_tmx_is_not_held_in_memory(write):
    unit = '<tu><tuv lang="en"><seg>a</seg></tuv><tuv lang="de"><seg>b</seg></tuv></tu>'
    path = write("large.tmx", f"<tmx><body>{unit * 5000}</body></tmx>")
    tracemalloc.start()
    count = sum(1 for _ in read_pairs([path], Pair("en", "de")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 2_000_000


def test_tmx_drops_the_units_that_were_read(write):
    """lxml's tree is outside what tracemalloc sees."""
    path = write("large.tmx", f"<tmx><body>{'<tu><note>a</note></tu>' * 5000}</body></tmx>")
    assert max(unit.getparent().index(unit) for unit in translation_units(path)) == 1


def test_line_aligned_files_stay_aligned_across_empty_lines(write):
    source = write("a.en", 'Good\u2028day.\r\n\r\nAlone\r\n"No" is "no"')
    assert read(source, write("a.de", "Guten\tTag.\n\n\nNein ist nein\n\n\n")) == PAIRS


def test_files_of_unequal_length_are_refused(write):
    with pytest.raises(UsageError, match=r"a\.de: ends before line 2 of .*a\.en"):
        read(write("a.en", "One\nTwo\n"), write("a.de", "Eins\n"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "Yes;Ja\n", "line 1 has no tab"),
        ("a.tsv", "id\ten\tde\n1\tYes\n", "line 2 has too few tabs"),
        ("a.tsv", "EN\tfr-CA\nYes\tOui\n", "its header names en, fr, not en:de"),
        ("a.tsv", "Door\tTür\n".encode("latin-1"), "not UTF-8"),
        ("a.tsv", "Yes\tJa\n".encode("utf-16-le"), "NUL bytes"),
        ("a.tmx", TMX.format("utf-8")[:-9], "cannot be read as XML"),
        ("a.tmx", TMX.format("no-such"), "cannot be read as XML"),
        ("a.tmx", TMX.format("utf-8").replace('"de"', '"nl"').replace("DE", "nl"), "'fr', 'nl'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, name, content, cause):
    with pytest.raises(UsageError, match=cause):
        read(write(name, content))


def test_tmx_does_not_take_one_region_for_another(write):
    with pytest.raises(UsageError, match="no unit has both of en-GB:de-CH"):
        read(write("a.tmx", TMX.format("utf-8").replace('"de"', '"de-DE"')), pair="en-GB:de-CH")
