"""The `ctranslate2` engine: a T5, MADLAD-400, Marian, M2M-100 or NLLB model on this machine."""

from collections.abc import Sequence
from typing import NamedTuple

from polyvote_schemas.brief import Brief
from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.languages import Language
from polyvote_text.sentences import cut_to_fit
from polyvote_text.source import Source, once
from polyvote_workers.engines.drafts import Draft, Reply, assembled
from polyvote_workers.engines.engine import Capacity, Engine, Input, InputPlan, OnOutput, Outputs
from polyvote_workers.engines.plans import together
from polyvote_workers.models.decoding import (
    ATTEMPTS,
    SENTENCE_TOKENS,
    UNFINISHED,
    Decoder,
    longest_output,
)
from polyvote_workers.models.prompts import prompt_for
from polyvote_workers.models.runtime import load_model
from polyvote_workers.models.tokeniser import Tokeniser, tokens_of
from polyvote_workers.models.unknowns import unspellable

_BATCH_TOKENS = {"cpu": 1536, "cuda": 4096}


class _Segment(NamedTuple):
    """A stretch of a text. With no tokens, it has nothing to translate and is kept as it is."""

    text: str
    tokens: tuple[str, ...]


class CTranslate2Engine(Engine):
    def __init__(self, system: CTranslate2System) -> None:
        model = load_model(system)
        self.device = model.device
        self._files_state = model.files_state
        self._tokeniser = model.tokeniser
        self.unspellable = lambda source: unspellable(source, model.tokeniser)
        self._prompts = {
            pair: prompt_for(model.tokeniser, pair, system.tags) for pair in system.language_pairs()
        }
        batch_tokens = system.batch_tokens or _BATCH_TOKENS[model.device]
        self.capacity = Capacity(model.side_by_side, model.cores_each, batch_tokens)
        self._decoder = Decoder(model, system.beam, batch_tokens)

    def plan(self, source: Source, pair: Pair, brief: Brief) -> InputPlan[Reply]:
        if pair not in self._prompts:
            return Failure("unsupported_pair", f"this system does not translate {pair}")
        segments = _segments(source, self._tokeniser, Language.of(pair.source).code)
        replies = yield from together(self._sentence(segment.tokens, pair) for segment in segments)
        return assembled(
            [segment.text for segment in segments], replies, Language.of(pair.target).code
        )

    def _sentence(self, tokens: tuple[str, ...], pair: Pair) -> InputPlan[Reply | None]:
        """Make ever stricter attempts, until the model finishes one."""
        if not tokens:
            return None
        size = len(self._prompts[pair].source) + len(tokens) + 1
        had_loop = False
        for attempt in range(len(ATTEMPTS)):
            [output] = yield [Input(pair, tokens, size, attempt)]
            if isinstance(output, Failure):
                return output
            decoded = self._decoder.read(list(tokens), output)
            had_loop |= decoded.had_loop
            if isinstance(decoded.outcome, str):
                return Draft(decoded.outcome, repaired=had_loop, confidence=decoded.confidence)
            if decoded.outcome is not UNFINISHED:
                return decoded.outcome
        return UNFINISHED

    def decode(self, inputs: Sequence[Input], on_output: OnOutput) -> Outputs:
        pair, attempt = inputs[0].settings
        sentences = [list(each.content) for each in inputs]
        language = Language.of(pair.target).code
        return Outputs(*self._decoder.decode(sentences, self._prompts[pair], language, attempt))

    def most_tokens(self, wanted: Input) -> tuple[float, float]:
        return wanted.size, len(self._prompts[wanted.pair].target) + longest_output(wanted.content)

    def files_state(self) -> object:
        """With the device, on which the model's precision depends."""
        return self._files_state, self.device


@once
def _segments(source: Source, tokeniser: Tokeniser, language: str) -> tuple[_Segment, ...]:
    """Cut the text into sentences that the model can take. One that cannot be cut is kept."""
    tokens: dict[str, tuple[str, ...]] = {}

    def fits(segment: str) -> bool:
        if segment not in tokens:
            tokens[segment] = _tokens_to_translate(source.derived(segment.strip()), tokeniser)
        return len(tokens[segment]) <= SENTENCE_TOKENS

    return tuple(
        _Segment(segment, tokens[segment] if fits(segment) else ())
        for segment in cut_to_fit(source.sentences(language), fits)
    )


def _tokens_to_translate(segment: Source, tokeniser: Tokeniser) -> tuple[str, ...]:
    tokens = tokens_of(segment, tokeniser)
    has_words = any(map(str.isalpha, segment.text)) and tokeniser.has_known_letter(tokens)
    return tokens if has_words else ()
