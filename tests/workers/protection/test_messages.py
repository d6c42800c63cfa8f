"""What a program's formatter makes of a translated message."""

import json
import subprocess
from pathlib import Path

import polib
import pytest

from polyvote_schemas.languages import Pair
from tests.support.careless import Scripted, protected
from tests.support.documents import translated
from tests.support.programs import require

# A source, what a system answers, and what Java is to show.
FOR_JAVA = [
    ("The setup of {0} failed", "L'installation de {0}", "L’installation de Orca"),
    ("Open {0}", "Ouvrir l'{0}", "Ouvrir l’Orca"),
    ("Open {0} now", "Ouvrir '{0}'", "Ouvrir ‘Orca’"),
    ("Can''t open ''{0}''", "Impossible d'ouvrir ''{0}''", "Impossible d’ouvrir 'Orca'"),
    ("Type '{' in {0}", "Tapez '{' dans l'{0}", "Tapez { dans l’Orca"),
]


@pytest.mark.heavy
def test_java_shows_the_apostrophes_and_fills_in_the_arguments():
    require("javac")
    messages, expected = [], []
    for source, answer, shown in FOR_JAVA:
        entry = f'msgid "{source}"\nmsgstr ""\n'
        catalogue = polib.pofile(translated(entry, "po", {source: answer}.get, target="fr"))
        messages += [protected(Scripted(lambda _, a=answer: a), source)[0], catalogue[0].msgstr]
        expected += [shown, shown]
    program = Path(__file__).parents[2] / "support/Format.java"
    done = subprocess.run(
        ["java", program], input="\n".join(messages), capture_output=True, encoding="utf-8"
    )
    assert done.stdout.splitlines() == expected, done.stderr


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("Open the <link>app</link>", "Ouvrez l'<link>app</link>", "Ouvrez l’<link>app</link>"),
        ("The {a} of it", "L'{a} d'ici", "L’{a} d’ici"),
        ("{n, select, other {of {a}}}", "{n, select, other {d'{a}}}", "{n, select, other {d’{a}}}"),
        ("The <a b='c'>app</a>", "L'<a b='c'>app</a>", "L’<a b='c'>app</a>"),
        ("The file '{name}'", "L'objet '{name}'", "L’objet '{name}'"),
        *((source, source, source) for source in ("It's {a}", "l'%s", "l'{{a}}", "It's <b>so</b>")),
    ],
)
def test_an_apostrophe_starts_no_quotation_in_icu(source, answer, expected):
    assert protected(Scripted(lambda _: answer), source)[0] == expected
    assert json.loads(translated(json.dumps([source]), "json", lambda _: answer)) == [expected]


@pytest.mark.parametrize(
    ("target", "source", "expected"),
    [
        ("de", "plural,one{a box}other{# boxes}", "plural,one{a box}other{# boxes}"),
        ("de", "plural, =1 {a box} other {# boxes}", "plural, =1 {a box} other {# boxes}"),
        ("ja", "plural, =0 {no} one {a box} other {#個}", "plural, =0 {no} other {#個}"),
        (
            "ro",
            "plural, offset:1 one {a box} other {# boxes}",
            "plural, offset:1 one {a box} few {# boxes} other {# boxes}",
        ),
        (
            "ru",
            "plural, one {a box} other {# x}",
            "plural, one {# x} few {# x} many {# x} other {# x}",
        ),
        ("de", "selectordinal, one {#st} two {#nd} other {#th}", "selectordinal, other {#th}"),
        (
            "ja",
            "select, one {{m, plural, one {a} other {b}}} other {c}",
            "select, one {{m, plural, other {b}}} other {c}",
        ),
    ],
)
def test_an_icu_plural_gets_the_targets_forms(target, source, expected):
    source, expected = f"Got {{n, {source}}}.", f"Got {{n, {expected}}}."
    assert protected(Scripted(str), source, pair=Pair("en", target))[0] == expected
    assert json.loads(translated(json.dumps([source]), "json", str, target)) == [expected]


@pytest.mark.parametrize(
    ("source", "answer", "expected"),
    [
        ("10~kg for 2.50~€", "2,50 € für 10 kg", "2,50~€ für 10~kg"),
        ("5 bags of 5~kg", "5 Säcke zu 5 kg", "5 Säcke zu 5~kg"),
        ("See Fig.~3 in %d~days", "Siehe Abb. 3 in %d Tagen", "Siehe Abb.~3 in %d~Tagen"),
        ("Nur 25~€ heute", "Only €25 today", "Only €25 today"),
    ],
)
@pytest.mark.parametrize("space", "\xa0\u202f")
def test_a_no_break_space_stays_with_its_number(source, answer, expected, space):
    translation, _ = protected(Scripted(lambda _: answer), source.replace("~", space))
    assert translation == expected.replace("~", space)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("see the [terms](/legal/terms) **now**", "SEE THE [TERMS](/legal/terms) **NOW**"),
        ("{0} none|[1,*] some", "{0} NONE|[1,*] SOME"),
        ("ask @anna about #garden in a_b.txt", "ASK @anna ABOUT #garden IN a_b.txt"),
        ("enter <first name, last name> here", "ENTER <first name, last name> HERE"),
        ("MMMM d, yyyy", "MMMM d, yyyy"),
    ],
)
def test_a_careless_system_changes_only_the_words(source, expected):
    assert protected(Scripted(str.upper), source) == (expected, False)


@pytest.mark.parametrize(
    "without_more", ["Im Heft gibt es dazu Details.", "Im Heft gibt es dazu weitere Details."]
)
def test_emphasis_finds_a_word_that_is_translated_otherwise_when_alone(without_more):
    answers = {
        "Get more details in the booklet.": "Im Heft gibt es dazu weitere Details.",
        "Get details in the booklet.": without_more,
        "more": "mehr",
        "more details": "weitere Details",
    }
    system = Scripted(lambda text: answers.get(text, "verloren"))
    text, is_repaired = protected(system, "Get **more** details in the booklet.")
    assert (text.split("**")[0], is_repaired) == ("Im Heft gibt es dazu ", True)
