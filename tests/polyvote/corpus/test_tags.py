import re

import pytest

from polyvote._corpus.recipe import load_recipe
from polyvote._corpus.tags import tags_of
from tests.support.processes import ROOT

PAPER = """
format = 1
pair = "ja:en"

[corpora.CE]
file = "content-equivalent.tsv"
source_style = "NS"
target_style = "CE"

[corpora.AA]
file = "automatic-alignment.tsv"
source_style = "NS"
target_style = "NS"
aligned_automatically = true

[corpora.by-CE-NMT]
file = "by-ce.tsv"
target_style = "NS"
back_translated_by = "CE-NMT"
adapted_to = "CE"

[corpora.by-AA-NMT]
file = "by-aa.tsv"
target_style = "NS"
back_translated_by = "AA-NMT"
adapted_to = "AA"
"""
COLUMNS = ["CE", "AA", "by-CE-NMT", "by-AA-NMT"]
TABLE_4 = {
    "none": ["", "", "", ""],
    "single-tag": ["<CE>", "<AA>", "<CE>", "<AA>"],
    "single-tag-bt": ["<CE>", "<AA>", "<BT-CE>", "<BT-AA>"],
    "two-types": ["<CE>", "<AA>", "<BT> <CE>", "<BT> <AA>"],
    "multi-tag": [
        "<NS-S> <CE-T> <NO-BT> <NO-AN>",
        "<NS-S> <NS-T> <NO-BT> <AN>",
        "<CE-S> <NS-T> <BT> <NO-AN>",
        "<NS-S> <NS-T> <BT> <AN>",
    ],
}


@pytest.mark.parametrize(
    ("scheme", "corpus", "cell"),
    [(scheme, *cell) for scheme, row in TABLE_4.items() for cell in zip(COLUMNS, row, strict=True)],
)
def test_table_4(tmp_path, scheme, corpus, cell):
    (tmp_path / "recipe.toml").write_text(f'scheme = "{scheme}"\n{PAPER}')
    assert " ".join(tags_of(load_recipe(tmp_path / "recipe.toml"), corpus)) == cell


def test_the_manual_shows_table_4(tmp_path):
    manual = (ROOT / "docs/corpus.md").read_text()
    (path := tmp_path / "recipe.toml").write_text(re.findall(r"(?s)```toml\n(.*?)```", manual)[0])
    recipe = load_recipe(path)
    for scheme, row in TABLE_4.items():
        assert [" ".join(tags_of(recipe, name, scheme)) for name in recipe.corpora] == row
        cells = [f" `{cell}` " if cell else " " for cell in (scheme, *row)]
        assert "|".join(["", *cells, ""]) in manual
