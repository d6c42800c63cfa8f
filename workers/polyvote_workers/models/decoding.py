"""Decode sentences, and pass on only output that is finished, free of loops and of <unk>."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.checks.loops import find_loop, without_loops
from polyvote_workers.models.capitals import SMALL_ONLY, with_capitals
from polyvote_workers.models.prompts import Prompt
from polyvote_workers.models.runtime import LoadedModel
from polyvote_workers.models.tokeniser import END, UNKNOWN
from polyvote_workers.models.unknowns import matters, with_originals

# Models drop whole clauses from sentences much longer than those they were trained on.
SENTENCE_TOKENS = 100
# A source this short has been said in full by the time its translation comes round again.
_PHRASE_TOKENS = 6

# Each attempt takes only the sentences that those before it could not translate.
ATTEMPTS: tuple[dict[str, Any], ...] = (
    {},
    {"disable_unk": True, "no_repeat_ngram_size": 5},
    {"disable_unk": True, "repetition_penalty": 1.5, "no_repeat_ngram_size": 3},
)
UNFINISHED = Failure("unfinished", "the model did not finish its translation of a sentence")
_UNSPELLABLE = Failure("unspellable", "the model lost a character that it has no token for")


class DecodedSentence(NamedTuple):
    outcome: Outcome
    had_loop: bool = False
    confidence: float | None = None


class Decoding(NamedTuple):
    """The token counts are the model's whole work, with the prompts."""

    sentences: list[DecodedSentence]
    source_tokens: int
    target_tokens: int


def longest_output(source: list[str]) -> int:
    return 3 * len(source) + 12


class Decoder:
    def __init__(self, model: LoadedModel, beam: int, batch_tokens: int) -> None:
        self._model = model
        self._tokeniser = model.tokeniser
        self._beam = beam
        self._batch_tokens = batch_tokens

    def decode(
        self, sentences: Sequence[list[str]], prompt: Prompt, language: str, attempt: int
    ) -> Decoding:
        """Make one of the `ATTEMPTS`. A sentence that is `UNFINISHED` may gain from the next."""
        letters = SMALL_ONLY.get(language, "") if self._tokeniser.family == "T5" else ""
        inputs = [[*prompt.source, *sentence, END] for sentence in sentences]
        longest = max(map(longest_output, sentences))
        results = self._search(inputs, prompt.target, longest, ATTEMPTS[attempt])
        decoded = []
        for sentence, prompted, result in zip(sentences, inputs, results, strict=True):
            translation = result.hypotheses[0][len(prompt.target) :]
            tokens = _finished(sentence, translation)
            outcome = self._outcome(sentence, prompted, tokens, letters)
            # A score is the mean log-probability of the output's tokens.
            confidence = math.exp(min(result.scores[0], 0))
            decoded.append(DecodedSentence(outcome, tokens != translation[:-1], confidence))
        target_tokens = sum(len(result.hypotheses[0]) for result in results)
        return Decoding(decoded, sum(map(len, inputs)), target_tokens)

    def _search(
        self, inputs: list[list[str]], prefix: list[str], longest: int, options: dict[str, Any]
    ) -> list[Any]:
        with self._model.turn:
            results = self._model.translator.translate_batch(
                inputs,
                [prefix] * len(inputs) if prefix else None,
                beam_size=self._beam,
                max_input_length=0,
                max_decoding_length=len(prefix) + longest,
                return_end_token=True,
                return_scores=True,
                **self._batching(inputs),
                **options,
            )
        return list(results)

    def _batching(self, inputs: list[list[str]]) -> dict[str, Any]:
        """A scheduler's batch is decoded whole. CTranslate2 sorts and cuts one that is larger."""
        if len(inputs) * max(map(len, inputs)) <= self._batch_tokens:
            return {}
        return {"batch_type": "tokens", "max_batch_size": self._batch_tokens}

    def _outcome(
        self, source: list[str], prompted: list[str], tokens: list[str] | None, letters: str
    ) -> Outcome:
        unknown = self._tokeniser.unknown(source)
        if tokens and unknown:
            tokens = with_originals(self._tokeniser, source, tokens)
        if tokens and UNKNOWN in tokens:
            tokens = with_capitals(self._model, letters, prompted, tokens)
        if tokens and UNKNOWN not in tokens and (text := self._tokeniser.decode(tokens)):
            return text
        # Further attempts forbid <unk>, so they would put a guess in such a character's place.
        is_lost = any(matters(self._tokeniser, token) for token in unknown)
        return _UNSPELLABLE if is_lost else UNFINISHED


def _finished(source: list[str], output: list[str]) -> list[str] | None:
    """The output without its end token and its loops, or None if the model did not finish."""
    # The batch ran to its longest sentence's limit, but each is held to its own.
    output = output[: longest_output(source)]
    finished = output[-1:] == [END]
    if finished:
        output = output[:-1]
    loop = find_loop(output)
    if loop is None or find_loop([token.casefold() for token in source]):
        return output if finished else None
    is_repeated_phrase = len(source) <= _PHRASE_TOKENS and loop.end == len(output)
    return without_loops(output) if finished or is_repeated_phrase else None
