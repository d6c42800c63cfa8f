"""The parts of benchmarks/papers that could be wrong without failing."""

from random import Random

import pytest

from polyvote._cli.main import run
from polyvote._training.folder import Folder
from tests.polyvote.training.recipes import TARGETS, write_recipe

pytest.importorskip("torch", reason="the reproductions need PyTorch")

from benchmarks.papers import articles, steps
from benchmarks.papers.ensemble import ensemble_engine


def test_an_ensemble_follows_its_majority(tiny, tmp_path):
    folders = {}
    for corpus in TARGETS:
        recipe = write_recipe(tmp_path, tiny("t5").folder, [corpus], epochs=40, learning_rate=0.01)
        assert run(["train", str(recipe), "--scheme", "none", "-o", str(tmp_path / corpus)]) == 0
        folders[corpus] = Folder(tmp_path / corpus)
    texts = ["The dog waits for the fox.", "The fox waits."]
    for lone, twice in (("sea", "bees"), ("bees", "sea")):
        engine = ensemble_engine([folders[lone], folders[twice], folders[twice]])
        assert engine.translate(texts, steps.PAIR).outcomes == [TARGETS[twice]] * 2


def test_an_article_with_a_test_or_dev_line_is_left_out(tmp_path):
    for name, lines in {
        "articles/article-ids.txt": "aabbcc",
        "articles/news.en": ["One", "In  test", "Two", "Three", "In dev", "Four"],
        "articles/news.de": "123456",
        "en-de/news/test.en": ["In test"],
        "en-de/news/dev.en": ["In dev"],
    }.items():
        steps.write_lines(tmp_path / name, lines)
    assert articles.unseen_articles(tmp_path) == [(["Two", "Three"], ["3", "4"])]


def test_the_editor_omits_and_adds_clauses_and_sentences():
    written = articles.edited(["Er kam, als es schneite."] * 99, ["Ja, wie man sagt."], Random(0))
    assert set(written) == {
        "Er kam, als es schneite.",
        "Er kam.",
        "Er kam, als es schneite, wie man sagt.",
        "Er kam, wie man sagt.",
        "Ja, wie man sagt.",
    }
    assert sum(line.startswith("Er") for line in written) < 99
