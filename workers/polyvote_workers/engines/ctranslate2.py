"""The `ctranslate2` engine: a T5, Marian, M2M-100 or NLLB model on this machine."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.languages import Language
from polyvote_text.sentences import halves, rejoin, split_sentences
from polyvote_workers.engines.engine import Decoded
from polyvote_workers.models.decoding import SENTENCE_TOKENS, Decoder
from polyvote_workers.models.prompts import prompt_for
from polyvote_workers.models.runtime import load_model
from polyvote_workers.models.unknowns import matters

_BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}


class _Piece(NamedTuple):
    """A stretch of a text. With no tokens, it has nothing to translate and is kept as it is."""

    text: str
    tokens: list[str]


class CTranslate2Engine:
    def __init__(self, system: CTranslate2System) -> None:
        model = load_model(system)
        self.device = model.device
        self._tokeniser = model.tokeniser
        self._prompts = {
            pair: prompt_for(model.tokeniser, pair, system.tags) for pair in system.language_pairs()
        }
        batch_tokens = system.batch_tokens or _BATCH_TOKENS[model.device]
        self._decoder = Decoder(model, system.beam, batch_tokens)

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded:
        if pair not in self._prompts:
            failure = Failure("unsupported_pair", f"this system does not translate {pair}")
            return Decoded([failure] * len(texts))
        source, target = (Language.of(tag).code for tag in pair)
        pieces_by_text = [
            [piece for sentence in split_sentences(text, source) for piece in self._fit(sentence)]
            for text in texts
        ]
        decoded = self._decoder.decode(
            [piece.tokens for pieces in pieces_by_text for piece in pieces if piece.tokens],
            self._prompts[pair],
            target,
        )
        sentences = iter(decoded.outcomes)
        outcomes = [_assemble(pieces, sentences, target) for pieces in pieces_by_text]
        owners = [n for n, pieces in enumerate(pieces_by_text) for piece in pieces if piece.tokens]
        repaired = frozenset(owners[sentence] for sentence in decoded.repaired)
        return decoded._replace(outcomes=outcomes, repaired=repaired)

    def unspellable(self, text: str) -> set[str]:
        # Most texts have none, and a letter with a combining accent is spelled only as a whole.
        return set(filter(self._loses, set(text))) if self._loses(text) else set()

    def _loses(self, text: str) -> bool:
        tokeniser = self._tokeniser
        return any(matters(tokeniser, token) for token in tokeniser.unknown(tokeniser.encode(text)))

    def _fit(self, sentence: str) -> Iterator[_Piece]:
        tokens = self._tokeniser.encode(sentence.strip())
        if not (any(map(str.isalpha, sentence)) and self._tokeniser.has_known_letter(tokens)):
            yield _Piece(sentence, [])
        elif len(tokens) <= SENTENCE_TOKENS:
            yield _Piece(sentence, tokens)
        elif parts := halves(sentence):
            for half in parts:
                yield from self._fit(half)
        else:
            yield _Piece(sentence, [])


def _assemble(pieces: list[_Piece], sentences: Iterator[Outcome], language: str) -> Outcome:
    outcomes = [next(sentences) if piece.tokens else None for piece in pieces]
    translations: list[str | None] = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        translations.append(outcome)
    return rejoin([piece.text for piece in pieces], translations, language)
