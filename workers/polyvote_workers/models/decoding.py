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
# Of `batch_tokens`. Each share reads all the weights again, which smaller ones do not repay.
_SMALLEST_SHARE = 0.28

# Each attempt takes only the sentences that those before it could not translate.
_ATTEMPTS: tuple[dict[str, Any], ...] = (
    {},
    {"disable_unk": True, "no_repeat_ngram_size": 5},
    {"disable_unk": True, "repetition_penalty": 1.5, "no_repeat_ngram_size": 3},
)
_UNFINISHED = Failure("unfinished", "the model did not finish its translation of a sentence")
_UNSPELLABLE = Failure("unspellable", "the model lost a character that it has no token for")


class DecodedSentence(NamedTuple):
    outcome: Outcome
    had_loop: bool = False
    confidence: float | None = None


class Decoding(NamedTuple):
    """The token counts are the model's whole work: prompts and further attempts too."""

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

    def decode(self, sentences: Sequence[list[str]], prompt: Prompt, language: str) -> Decoding:
        outcomes: list[Outcome] = [_UNFINISHED] * len(sentences)
        source_tokens = target_tokens = 0
        looped: set[int] = set()
        confidences: dict[int, float] = {}
        letters = SMALL_ONLY.get(language, "") if self._tokeniser.family == "T5" else ""
        for options in _ATTEMPTS:
            waiting = [index for index, outcome in enumerate(outcomes) if outcome is _UNFINISHED]
            if not waiting:
                break
            inputs = [[*prompt.source, *sentences[index], END] for index in waiting]
            longest = max(longest_output(sentences[index]) for index in waiting)
            results = self._search(inputs, prompt.target, longest, options)
            outputs = [result.hypotheses[0] for result in results]
            for index, result in zip(waiting, results, strict=True):
                # A score is the mean log-probability of the output's tokens.
                confidences[index] = math.exp(min(result.scores[0], 0))
            source_tokens += sum(map(len, inputs))
            target_tokens += sum(map(len, outputs))
            for index, prompted, output in zip(waiting, inputs, outputs, strict=True):
                translation = output[len(prompt.target) :]
                tokens = _finished(sentences[index], translation)
                if tokens != translation[:-1]:
                    looped.add(index)
                outcomes[index] = self._outcome(sentences[index], prompted, tokens, letters)
        decoded = [
            DecodedSentence(outcome, index in looped, confidences.get(index))
            for index, outcome in enumerate(outcomes)
        ]
        return Decoding(decoded, source_tokens, target_tokens)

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
        """Equal shares for the cores or GPUs, unless that makes them too small or too large."""
        lengths = list(map(len, inputs))
        worthwhile = int(sum(lengths) / (_SMALLEST_SHARE * self._batch_tokens))
        sentences = math.ceil(len(inputs) / max(min(self._model.side_by_side, worthwhile), 1))
        if sentences * max(lengths) <= self._batch_tokens:
            return {"batch_type": "examples", "max_batch_size": sentences}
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
        return _UNSPELLABLE if is_lost else _UNFINISHED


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
