"""Tokenisers that yield what their model's vocabulary lacks, as those of the large OPUS-MT do."""

import json

import pytest
import sentencepiece

from polyvote_schemas.languages import Pair
from polyvote_text.source import Source
from polyvote_workers.models.prompts import prompt_for
from polyvote_workers.models.tokeniser import Tokeniser
from polyvote_workers.models.unknowns import unspellable

SENTENCES = [
    "The plan—her first—was rejected.",
    "See pages 10–12, and the well-known “notes” - all of them.",
    'It costs 5 § or 6 ¤, "they" said.',
]


@pytest.fixture(scope="module")
def tokeniser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    with (folder / "source.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(SENTENCES),
            model_writer=file,
            vocab_size=80,
            hard_vocab_limit=False,
            character_coverage=1.0,
            minloglevel=2,
        )
    processor = sentencepiece.SentencePieceProcessor(model_file=str(folder / "source.spm"))
    pieces = [processor.id_to_piece(index) for index in range(len(processor))]
    known = [piece for piece in pieces if set(piece).isdisjoint("—–“”§")]
    (folder / "shared_vocabulary.json").write_text(json.dumps([*known, ">>por<<", ">>pob<<"]))
    return Tokeniser(folder)


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("The plan—her first—was rejected.", "The plan - her first - was rejected."),
        ("See pages 10–12.", "See pages 10-12."),
        ("See the “notes”.", 'See the "notes".'),
    ],
)
def test_unknown_punctuation_is_sent_in_a_known_form(tokeniser, text, seen):
    tokens = tokeniser.encode(text)
    assert (tokeniser.decode(tokens), tokeniser.unknown(tokens)) == (seen, [])
    assert unspellable(Source(text), tokeniser) == set()


def test_only_what_is_lost_where_it_stands_is_unspellable(tokeniser):
    assert unspellable(Source("The plan—it costs 5 § or 6 ¤."), tokeniser) == {"§"}


def test_a_model_with_a_token_for_the_target_is_given_it(tokeniser):
    assert prompt_for(tokeniser, Pair("en", "pt"), [])[0] == [">>por<<"]
    assert prompt_for(tokeniser, Pair("en", "pt"), [">>pob<<"])[0] == [">>pob<<"]
