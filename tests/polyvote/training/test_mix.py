import tomllib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from polyvote._corpus.recipe import load_recipe
from polyvote._training.mix import epoch, read_mix
from polyvote._training.settings import settings_of
from polyvote._training.system_tables import system_tables
from polyvote._training.vocabulary import TrainingExample, Vocabulary

RECIPE = """
pair = "en:de"
scheme = "single-tag"
corpora.noisy = { file = "noisy.tsv", aligned_automatically = true }
corpora.clean = { file = "clean.tsv" }
corpora.back = { file = "back.tsv", adapted_to = "clean" }
training = { model = "google-t5/t5-small", output = "Modèle v1.2", max_tokens = 30 }
"""
lengths = st.integers(1, 40)


def loaded(folder):
    (path := folder / "recipe.toml").write_text(RECIPE)
    recipe = load_recipe(path)
    return recipe, settings_of(recipe, path)


@given(st.lists(st.tuples(lengths, lengths), max_size=60), st.integers(1, 200), st.text())
def test_an_epoch_has_every_example_once_in_batches_that_fit(sizes, tokens, seed):
    examples = [
        TrainingExample((n,) * source, (n,) * target) for n, (source, target) in enumerate(sizes)
    ]
    batches = epoch(examples, tokens, seed)
    assert batches == epoch(examples, tokens, seed)
    assert Counter(example for batch in batches for example in batch) == Counter(examples)
    for batch in batches:
        widest = max(len(side) for example in batch for side in example)
        assert len(batch) == 1 or len(batch) * widest <= tokens


@pytest.mark.heavy
def test_validation_is_clean_and_unseen_and_unusable_pairs_are_left_out(tmp_path, monkeypatch):
    monkeypatch.delenv("POLYVOTE_CACHE")
    recipe, settings = loaded(tmp_path)
    assert settings.validate_on == ("clean",)
    (tmp_path / "clean.tsv").write_text("".join(f"Room {n}\tRaum {n}\n" for n in range(30)))
    (tmp_path / "back.tsv").write_text("".join(f"Space {n}\tRaum {n}\n" for n in range(30)))
    (tmp_path / "noisy.tsv").write_text(f"Oil\tÖl\n§ 1\t§ 1\nNo. 1\t§ 1\nLong\t{'sehr ' * 40}\n")
    vocabulary = Vocabulary(settings.model, recipe.languages, (), ["<noisy>", "<clean>"])
    training, validation = read_mix(recipe, settings, vocabulary)
    assert (len(training), len(validation)) == (2 + 27 + 27, 3)
    assert vocabulary.new_tags == {"<noisy>": 32100, "<clean>": 32101}
    assert [32100 in example.source for example in training] == [True] * 2 + [False] * 54
    assert not any(held.target == seen.target for held in validation for seen in training)
    assert read_mix(recipe, replace(settings, seed=5), vocabulary).validation == validation


def test_corpora_with_the_same_tags_are_one_system(tmp_path):
    recipe, settings = loaded(tmp_path)

    def tags_under(scheme):
        systems = tomllib.loads(system_tables(replace(recipe, scheme=scheme), settings))["systems"]
        assert {s["model"] for s in systems.values()} == {f"{tmp_path}/Modèle v1.2/ctranslate2"}
        return {name: system["tags"] for name, system in systems.items()}

    assert tags_under("none") == {"Mod-le-v1-2": []}
    assert tags_under("single-tag") == {
        "Mod-le-v1-2-noisy": ["<noisy>"],
        "Mod-le-v1-2-clean": ["<clean>"],
    }
    assert tags_under("two-types")["Mod-le-v1-2-back"] == ["<BT>", "<clean>"]
