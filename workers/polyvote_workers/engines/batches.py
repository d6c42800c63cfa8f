"""Put batches to an engine, and count them. Whatever it does, every input gets one output."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import takewhile
from traceback import TracebackException
from typing import Any

from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.brief import NO_BRIEF
from polyvote_schemas.messages import Failure
from polyvote_workers import metrics
from polyvote_workers.engines.drafts import Draft
from polyvote_workers.engines.engine import (
    Engine,
    Input,
    OnOutput,
    Outputs,
    estimated_tokens,
    tokens_to_read,
)
from polyvote_workers.usage.calls import UNBOUNDED, Item, PlannedCall, Tab, Tokens
from polyvote_workers.usage.meter import SECONDS_BETWEEN_ASKING, Meter

_log = logging.getLogger(__name__)
# The memory may have been another program's, so full batches are then tried again.
_SECONDS_OF_SMALLER_BATCHES = 300.0


def engine_error(system: str, error: Exception) -> Failure:
    # The exception's own words may quote the text, so they stay out of the log.
    _log.warning("%s raised %s", system, type(error).__name__)
    # A user's exception may fail to give its words, or give some that JSON cannot hold.
    words = str(TracebackException(type(error), error, None)).encode(errors="replace").decode()
    message = f"{type(error).__name__}: {words}"[: limits.ERROR_MESSAGE_LENGTH]
    return Failure("engine_error", message, retryable=True)


class Batches:
    def __init__(self, system: str, engine: Engine, meter: Meter) -> None:
        self.keeps_tabs = meter.keeps_tabs
        self._system = system
        self._engine = engine
        self._meter = meter
        self._seconds = metrics.DECODE_SECONDS.labels(system)
        self._batch_texts = metrics.BATCH_TEXTS.labels(system)
        self._source_tokens = metrics.TOKENS.labels(system, "source")
        self._target_tokens = metrics.TOKENS.labels(system, "target")
        # Since the engine ran out of memory: the largest padded size to try, and until when.
        self._size_bound = math.inf, -math.inf

    def decode(
        self,
        batch: list[Input],
        tabs: Mapping[Input, Tab],
        hand_over: Callable[[dict[Input, Any]], None],
    ) -> dict[Input, Any]:
        """Give each input's output once: to `hand_over` if it comes early, and else at the end.

        What is left of a batch that raises is halved, so that one poisonous text fails alone.
        If the meter keeps tabs, each input has one, which is charged before its output is given.
        """
        started = time.monotonic()
        # Whichever thread takes an input out of here gives its output.
        left = dict.fromkeys(batch, True)
        outputs: dict[Input, Any] = {}

        def on_output(inputs: list[Input], index: int, output: Any) -> None:
            if left.pop(inputs[index], False):
                hand_over({inputs[index]: output})

        parts = [batch]
        most_size = self._size_bound[0] if started < self._size_bound[1] else math.inf
        too_large = math.inf
        raised: dict[Input, Failure] = {}
        while parts:
            inputs = [each for each in parts.pop() if each in left]
            if not inputs:
                continue
            if most_size < math.inf and len(inputs) > 1 and _padded_size(inputs) > most_size:
                parts += _halves(inputs)
                continue
            try:
                decoded = self._metered(inputs, tabs, partial(on_output, inputs))
            except Exception as error:
                unanswered = [each for each in inputs if each in left]
                if len(unanswered) > 1:
                    if _is_out_of_memory(error):
                        too_large = min(too_large, _padded_size(unanswered))
                    parts += _halves(unanswered)
                    continue
                decoded = [engine_error(self._system, error)] * len(inputs)
                raised |= dict.fromkeys(unanswered, decoded[0])
            except BaseException as error:
                # Such as `sys.exit` in a user's engine. This thread has nobody to raise it to.
                failure = Failure("engine_error", type(error).__name__, retryable=True)
                decoded = [failure] * len(inputs)
            parts.append(inputs[len(decoded) :])
            for each, output in zip(inputs, decoded, strict=False):
                if left.pop(each, False):
                    outputs[each] = output
        if raised:
            outputs |= _blamed_on_their_texts(raised, outputs)
        elif too_large < math.inf:
            _log.warning("%s ran out of memory, and goes on with smaller batches", self._system)
            self._size_bound = too_large / 2, time.monotonic() + _SECONDS_OF_SMALLER_BATCHES
        self._seconds.observe(time.monotonic() - started)
        self._batch_texts.observe(len(batch))
        return outputs

    def _metered(
        self, inputs: list[Input], tabs: Mapping[Input, Tab], on_output: OnOutput
    ) -> list[Any]:
        """The outputs of the first so many inputs, which near the cap are fewer than all."""
        if self._engine.device == "remote":
            with_tabs = [replace(each, tab=tabs[each]) for each in inputs] if tabs else inputs
            return self._counted(with_tabs, on_output).each
        if not tabs:
            self._meter.count_calls(len(inputs))
            return self._counted(inputs, on_output).each
        planned = [self._planned(each, tabs[each]) for each in inputs]
        while (admission := self._meter.begin(planned)) is None:
            time.sleep(SECONDS_BETWEEN_ASKING)
        if isinstance(admission, Failure):
            return [admission for _ in _refused_with_the_first(inputs, admission)]
        admitted, outputs = inputs[: len(admission.calls)], Outputs([])
        started = time.monotonic()
        try:
            # No output is given early, since the tabs are charged at the end.
            outputs = self._counted(admitted, lambda _index, _output: None)
        finally:
            lengths = [
                estimated_tokens(each.text) if isinstance(each, Draft) else 0
                for each in outputs.each
            ]
            read = outputs.source_tokens or sum(estimated_tokens(each.text) for each in admitted)
            used = Tokens(read, outputs.target_tokens or sum(lengths))
            self._meter.end(
                admission, used, time.monotonic() - started, lengths if any(lengths) else ()
            )
        return outputs.each

    def _planned(self, wanted: Input, tab: Tab) -> PlannedCall:
        text = wanted.text
        tokens = estimated_tokens(text)
        estimate = Tokens(tokens if wanted.brief is NO_BRIEF else tokens_to_read(wanted), tokens)
        most = Tokens(*self._engine.most_tokens(wanted)) if self._meter.has_budget else UNBOUNDED
        return PlannedCall([Item(tab, len(text), estimate)], most)

    def _counted(self, inputs: list[Input], on_output: OnOutput) -> Outputs:
        outputs = self._engine.decode(inputs, on_output)
        if len(outputs.each) != len(inputs):
            raise ValueError(f"{len(outputs.each)} outputs for {len(inputs)} inputs")
        self._source_tokens.inc(outputs.source_tokens)
        self._target_tokens.inc(outputs.target_tokens)
        return outputs


def _refused_with_the_first(inputs: list[Input], refusal: Failure) -> list[Input]:
    """The budget may still have room for a shorter one."""
    if refusal.code != "over_budget":
        return inputs
    return list(takewhile(lambda each: each.size >= inputs[0].size, inputs))


def _halves(inputs: list[Input]) -> tuple[list[Input], list[Input]]:
    """The second half comes first, as a stack wants it."""
    half = len(inputs) // 2
    return inputs[half:], inputs[:half]


def _padded_size(inputs: list[Input]) -> int:
    return len(inputs) * max(each.size for each in inputs)


def _is_out_of_memory(error: Exception) -> bool:
    """CTranslate2 and PyTorch both raise a RuntimeError with CUDA's words for it."""
    return isinstance(error, MemoryError) or "out of memory" in str(error)


def _blamed_on_their_texts(
    raised: dict[Input, Failure], outputs: dict[Input, Any]
) -> dict[Input, Failure]:
    """An engine that has translated the rest of the batch is not itself in trouble."""
    if all(isinstance(output, Failure) for output in outputs.values()):
        return {}
    return {each: Failure(failure.code, failure.message) for each, failure in raised.items()}
