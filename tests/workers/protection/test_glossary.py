import pytest

from polyvote import EcosystemError, Translator
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_workers.protection.engine import load_glossaries
from polyvote_workers.protection.glossary_file import read_glossary
from tests.support.careless import EN_DE, Scripted, protected

TERMS = {"bill": "Rechnung", "bill of lading": "Frachtbrief", "IT": "EDV", "东京": "Tokio"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Bill, the bill of  lading", "The Rechnung, the Frachtbrief"),
        ("IT did it", "EDV did it"),
        ("a billion in {bill}", "a billion in {bill}"),
        ("the <b>bill</b>", "the <b>Rechnung</b>"),
        ("去东京吧", "去Tokio吧"),
    ],
)
def test_a_term_is_forced_on_a_system_that_ignores_it(text, expected):
    assert protected(Scripted(str), text, TERMS) == (expected, text != expected)


def test_a_system_that_uses_the_term_may_inflect_it():
    engine = Scripted(lambda text: text.replace("bill", "Rechnungen"))
    assert protected(engine, "each bill", TERMS) == ("each Rechnungen", False)


@pytest.mark.parametrize(
    "content",
    [
        "bill,Rechnung\nnuts and bolts,Schrauben\n",
        "\ufeffen;de\r\nbill;Rechnung\r\n;\r\n\r\nnuts and bolts;Schrauben",
        "sep=;\nbill ; Rechnung;\nnuts\xa0and bolts;Schrauben;\n",
        "Our terms, 2nd edition\t\n\nEnglish\tGerman\nbill\tRechnung\nnuts and bolts\tSchrauben\n",
        'Notes,DEUTSCH,Englisch\n"a, b\nc",Rechnung,bill\n,Schrauben,nuts and bolts\n,,open\n',
        ",Source,Target,Comment\n,bill,Rechnung,money\n,nuts and bolts,Schrauben,\n",
        "Term (en_US),fr,de-DE\nbill,note,Rechnung\nnuts and bolts,vis,Schrauben\nbill,,Rechnung",
        "de\ten\nRechnung\tbill\nSchrauben\tnuts and bolts\n",
    ],
)
def test_a_glossary_is_read_however_it_was_saved(tmp_path, content):
    (path := tmp_path / "terms.csv").write_bytes(content.encode())
    assert read_glossary(path, EN_DE) == {"bill": "Rechnung", "nuts and bolts": "Schrauben"}


@pytest.mark.parametrize(
    "first", ["to,an", "English language,deutsche Sprache?", "source code,Quelltext", "a, b;c, d"]
)
def test_a_first_row_of_terms_is_no_header(tmp_path, first):
    (path := tmp_path / "terms.csv").write_text(f"{first}\n")
    assert len(read_glossary(path, EN_DE)) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no row has both"),
        (b"bill\nnuts\n", "no row has both"),
        (b"bill,Rechnung\nbill,Schnabel\n", "line 2: 'bill' already has the translation"),
        (b"bill,Rechnung\nnuts,bolts,Schrauben\n", "line 2 has more than two columns"),
        (b"English,French\nbill,note\n", "line 1: the header names other languages than en:de"),
        (b'bill,"Rechnung\nnuts,Schrauben\n', "line 1: a quotation mark is not closed"),
        (b"bill," + b"x" * 201, "line 1: a term is at most 200"),
        ("size,Größe".encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_glossary_in_doubt_is_refused(tmp_path, content, message):
    (path := tmp_path / "terms.csv").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_glossary(path, EN_DE)


def test_a_regional_pair_takes_its_language_s_glossary(tmp_path):
    (path := tmp_path / "terms.csv").write_text("bill,Rechnung")
    swiss, french = Pair("en", "de-CH"), Pair("en", "fr")
    assert list(load_glossaries({"en:de": str(path)}, [swiss, french])) == [swiss]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('"en:de" = "absent.csv"', r'glossaries."en:de": .*absent.csv: No such file'),
        ('"en:fr" = "terms.csv"', 'glossaries."en:fr": no system serves en:fr'),
        ('"en:de" = 1', "expected the path"),
        ('german = "terms.csv"', "is not a language pair"),
        ('"en:de" = "a"\n"EN:de" = "b"', "a second glossary"),
    ],
)
def test_a_mistake_in_the_ecosystem_names_its_key(tmp_path, entry, message):
    system = '[systems.a]\nengine = "ctranslate2"\nmodel = "./absent"\npairs = ["en:de"]'
    (path := tmp_path / "polyvote.toml").write_text(f"[glossaries]\n{entry}\n{system}")
    with pytest.raises(EcosystemError, match=message):
        Translator(path).translate("bill", source="en", target="de")
