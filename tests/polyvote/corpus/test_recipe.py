import pytest

from polyvote._corpus.recipe import load_recipe
from polyvote._corpus.tags import tags_of

RECIPE = """format = 1
pair = "en:de"
[corpora.clean]
source = "data/a.en"
target = "data/a.de"
[corpora.back]
file = "data/back.tsv"
target_style = "web"
adapted_to = "clean"
[training]
anything = { goes = [1] }
"""


@pytest.fixture
def recipe(write):
    write("sub/data/a.en", "Yes.\nSay <BT> twice.\n")
    write("sub/data/a.de", "Ja.\nSag zweimal <BT>.\n")
    write("sub/data/back.tsv", "en\tde\tsystem\nNo.\tNein.\treverse\n")
    return write("sub/recipe.toml", RECIPE)


def test_tag_writes_every_corpus_and_leaves_out_text_that_looks_like_a_tag(corpus, recipe):
    status, rows, messages = corpus("tag", recipe)
    assert rows == [
        ["<clean-S> <clean-T> <NO-BT> <NO-AN> Yes.", "Ja.", "clean"],
        ["<clean-S> <web-T> <BT> <NO-AN> No.", "Nein.", "back"],
    ]
    assert status == 0
    assert "clean: pairs left out as their source holds a tag: 1" in messages


def test_the_scheme_can_be_overridden(corpus, recipe):
    listed = corpus("tag", recipe, "--list", "--scheme", "two-types")[1]
    assert listed == [["clean", "<clean>"], ["back", "<BT> <clean>"]]
    assert corpus("tag", recipe, "--scheme", "none")[1][0] == ["Yes.", "Ja.", "clean"]


def test_a_failure_keeps_the_earlier_output(refusal, recipe, write):
    output = write("out.tsv", "earlier")
    assert "already an input" in refusal("tag", recipe, "-o", "sub/data/back.tsv")
    (recipe.parent / "data/a.de").write_text("\n\n")
    assert "corpora.clean: has no pair" in refusal("tag", recipe, "-o", output)
    (recipe.parent / "data/a.de").unlink()
    assert "a.de: No such file" in refusal("tag", recipe, "-o", output)
    assert output.read_text() == "earlier"


def test_a_loop_of_links_is_refused(refusal, recipe):
    (source := recipe.parent / "data/a.en").unlink()
    source.symlink_to(source)
    assert "a.en: Too many levels of symbolic links" in refusal("tag", recipe)


def test_the_training_table_passes_through(recipe):
    assert load_recipe(recipe).training == {"anything": {"goes": [1]}}


def test_an_unadapted_back_translator_gives_nothing_to_inherit(write):
    text = RECIPE.replace('adapted_to = "clean"', 'back_translated_by = "general"')
    recipe = load_recipe(write("recipe.toml", text))
    assert tags_of(recipe, "back") == ("<back-S>", "<web-T>", "<BT>", "<NO-AN>")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format = 1", "format = 2\nnew = 1", "format: this release of polyvote reads 1, not 2"),
        ("format = 1", 'scheme = "multi"', "scheme: 'multi' is not one of none, single-tag"),
        ('pair = "en:de"', "", "pair: missing"),
        ("en:de", "en-de", "pair: 'en-de' is not a language pair"),
        ("target_style", "target-style", "back.target-style: unknown key; did you mean"),
        ('"web"', '"the web"', "corpora.back.target_style: 'the web' becomes part of a tag"),
        ("corpora.back", "corpora.BT", "corpora.BT: <BT> is the tag"),
        ('target = "data/a.de"', "", "corpora.clean: give either file"),
        ('to = "clean"', 'to = "back"', "adapted_to: 'back' is not one of"),
        ("target_style", "source_style", "back.source_style: remove it"),
        ("data/a.en", "~no-one.en", "~no-one.en: No such file"),
        ("data/a.en", "a\\u0000", "corpora.clean.source: a path cannot hold a NUL"),
        ("[training]", "[training", "line 10"),
    ],
)
def test_a_mistake_gets_one_line_that_names_the_key(refusal, write, old, new, cause):
    assert cause in refusal("tag", write("recipe.toml", RECIPE.replace(old, new)))


@pytest.mark.parametrize("header", ["", "source\ttarget\n", "en\tde\n"])
def test_a_corpus_serves_the_opposite_direction(write, header):
    write("a.tsv", f"{header}Yes.\tJa.\t0.9\n")
    path = write("r.toml", 'pair = "de:en"\n[corpora.a]\nfile = "a.tsv"\nreversed = true')
    assert list(load_recipe(path).pairs_of("a")) == [("Ja.", "Yes.")]
