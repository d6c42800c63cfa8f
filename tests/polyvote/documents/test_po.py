import gettext
import subprocess

import polib
import pytest

from polyvote_schemas.errors import UsageError
from tests.support.documents import shouted, texts, translated
from tests.support.programs import require

TEMPLATE = r"""# The notice.
msgid ""
msgstr ""
"Project-Id-Version: shop 1\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#. For translators.
#: src/cart-view.c:10
#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgctxt "menu"
msgid "Open"
msgstr ""

msgid "Done"
msgstr "Fertig"

msgid "\n  Ring\a the bell and\nthen go.\nBye \\a\n"
msgstr ""

#~ msgid "Old"
#~ msgstr ""

# The end.
"""


def entries(text):
    return {entry.msgid: entry for entry in polib.pofile(text)}


def test_gaps_are_filled_and_marked_and_the_rest_is_kept():
    result = translated(TEMPLATE, "po")
    found = entries(result)
    plural = found["%d file"]
    assert (plural.msgstr_plural, plural.flags) == (
        {0: "%d FILE", 1: "%d FILES"},
        ["fuzzy", "c-format"],
    )
    assert (plural.comment, plural.occurrences) == ("For translators.", [("src/cart-view.c", "10")])
    assert (found["Open"].msgctxt, found["Open"].msgstr, found["Open"].fuzzy) == (
        "menu",
        "OPEN",
        True,
    )
    assert (found["Done"].msgstr, found["Done"].fuzzy) == ("Fertig", False)
    assert (found["Old"].obsolete, found["Old"].msgstr) == (True, "")
    assert result.startswith("# The notice.\n")
    assert result.endswith("\n# The end.\n")
    assert texts(result, "po") == []


def test_gettext_compiles_it_and_finds_every_key(tmp_path):
    require("msgfmt")
    result = translated(TEMPLATE, "po", lambda text: shouted(text) + ' "\\', target="pl")
    compiled = tmp_path / "pl.mo"
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", compiled, "-"]
    subprocess.run(command, input=result.encode(), check=True, capture_output=True)
    with compiled.open("rb") as file:
        catalogue = gettext.GNUTranslations(file)
    assert catalogue.info()["language"] == "pl"
    assert [catalogue.ngettext("%d file", "", n)[:-3] for n in (1, 2, 5)] == [
        *["%d FILE", "%d FILES", "%d FILES"]
    ]
    ring = catalogue.gettext("\n  Ring\a the bell and\nthen go.\nBye \\a\n")
    assert ring == '\n  RING\a THE BELL AND THEN\nGO. "\\\nBYE \\A "\\\n'


@pytest.mark.parametrize(
    ("target", "singular", "forms"),
    [
        ("ja", "%d file", ["%d FILES"]),
        ("de", "One file", ["ONE FILE", "%d FILES"]),
        ("ru", "%d file", ["%d FILE", "%d FILES", "%d FILES"]),
        ("ru", "One file", ["%d FILES"] * 3),
        ("ar", "%d file", ["%d FILES", "%d FILE", *["%d FILES"] * 4]),
    ],
)
def test_every_plural_form_of_the_target_is_filled(target, singular, forms):
    result = translated(TEMPLATE.replace('"%d file"', f'"{singular}"'), "po", target=target)
    assert list(entries(result)[singular].msgstr_plural.values()) == forms


def test_the_files_own_plural_rule_and_forms_stand():
    source = TEMPLATE.replace("INTEGER; plural=EXPRESSION", "3; plural=n==1 ? 2 : n>4")
    result = translated(source.replace('msgstr[1] ""', 'msgstr[1] "viele"'), "po")
    assert entries(result)["%d file"].msgstr_plural == {0: "%d FILES", 1: "viele", 2: "%d FILE"}


def test_an_entry_that_fails_in_part_stays_untranslated():
    entry = entries(translated(TEMPLATE, "po", {"%d file": "%d Datei"}.get))["%d file"]
    assert (entry.msgstr_plural, entry.fuzzy) == ({0: "", 1: ""}, False)


def test_a_catalogue_in_another_language_is_refused():
    french = TEMPLATE.replace("Project-Id-Version: shop 1", "Language: fr_CA")
    with pytest.raises(UsageError, match="into fr_CA, but --to is de"):
        translated(french, "po")
    assert '"Language: fr_CA\\n"' in translated(french, "po", target="fr")


def test_a_file_whose_text_is_a_path_does_not_open_it(tmp_path):
    (tmp_path / "other.po").write_text(TEMPLATE)
    with pytest.raises(UsageError, match="not a PO file"):
        translated(str(tmp_path / "other.po"), "po")


@pytest.mark.parametrize(
    ("msgid", "unit", "translation", "msgstr"),
    [
        ("_Open File...", "Open File...", "Datei öffnen...", "_Datei öffnen..."),
        ("Save &As", "Save As", "Datei speichern als", "Datei speichern &als"),
        ("E&xit", "Exit", "Ende & aus", "&Ende && aus"),
        ("_Open...", "Open...", "開く...", "開く(_O)..."),
        ("R&D costs", "R&D costs", "F&E-Kosten", "F&E-Kosten"),
        ("Set max_size to 5", "Set max_size to 5", "max_size auf 5", "max_size auf 5"),
        ("Set max_size", "Set max_size", "max_size setzen", "max_size setzen"),
    ],
)
def test_an_access_key_is_hidden_from_the_systems(msgid, unit, translation, msgstr):
    source = f'msgid "{msgid}"\nmsgstr ""\n'
    assert texts(source, "po") == [unit]
    assert polib.pofile(translated(source, "po", lambda _: translation))[0].msgstr == msgstr


@pytest.mark.parametrize(
    "entry", ['msgid "translator-credits"', 'msgctxt "NAME OF TRANSLATORS"\nmsgid "Your names"']
)
def test_the_translators_credits_stay_empty(entry):
    result = translated(f'{entry}\nmsgstr ""\n', "po")
    assert result.endswith(f'\n\n{entry}\nmsgstr ""\n')
