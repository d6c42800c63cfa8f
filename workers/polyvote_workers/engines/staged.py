"""An engine in two stages: a plan for each text, and batches of what the plans want."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from polyvote_schemas.languages import Pair
from polyvote_workers.engines.drafts import Reply
from polyvote_workers.engines.engine import Decoded, Engine
from polyvote_workers.plans import Planned

# Approved translations of similar texts, each as its source and its translation, the best first.
Examples = tuple[tuple[str, str], ...]


class Input(NamedTuple):
    """What an engine decodes: a text, or a sentence's tokens. Equal inputs are decoded once."""

    pair: Pair
    content: str | tuple[str, ...]
    size: int
    attempt: int = 0
    examples: Examples = ()

    @property
    def settings(self) -> tuple[Pair, int]:
        """What the inputs of one batch must have in common."""
        return self.pair, self.attempt


class Outputs(NamedTuple):
    """What came of each input, in a form that the engine's plans know, or else a `Failure`."""

    each: list[Any]
    source_tokens: int = 0
    target_tokens: int = 0


# Some inputs of a batch, and what came of them.
BatchPart = tuple[list[Input], Outputs]


class Capacity(NamedTuple):
    """How an engine takes batches. A model pads each to its longest, up to `padded_tokens`."""

    side_by_side: int = 1
    cores_each: int = 0
    padded_tokens: int | None = None


_Result = TypeVar("_Result")
InputPlan = Planned[Input, Any, _Result]


class StagedEngine(ABC):
    device: str
    capacity: Capacity

    @abstractmethod
    def plan(self, text: str, pair: Pair) -> InputPlan[Reply]: ...

    @abstractmethod
    def decode(self, inputs: Sequence[Input]) -> Outputs:
        """Decode inputs that have the same settings."""

    def decode_in_parts(self, inputs: Sequence[Input]) -> Iterator[BatchPart]:
        """Decode them, and give each input's output as soon as the engine has it."""
        yield list(inputs), self.decode(inputs)

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded:
        """Go through both stages in this thread."""
        batches: list[Outputs] = []

        def decode(inputs: list[Input]) -> Iterator[BatchPart]:
            batches.append(self.decode(inputs))
            yield inputs, batches[-1]

        replies = all_at_once([self.plan(text, pair) for text in texts], decode)
        source_tokens = sum(batch.source_tokens for batch in batches)
        return Decoded(replies, source_tokens, sum(batch.target_tokens for batch in batches))


class WholeTexts(StagedEngine):
    """Stages an engine that takes each text as it is."""

    def __init__(self, engine: Engine, side_by_side: int = 1) -> None:
        self.device = engine.device
        self.capacity = Capacity(side_by_side, cores_each=int(engine.device == "cpu"))
        self._engine = engine

    def plan(self, text: str, pair: Pair) -> InputPlan[Reply]:
        replies: list[Reply] = yield [Input(pair, text, len(text))]
        return replies[0]

    def decode(self, inputs: Sequence[Input]) -> Outputs:
        texts = [str(each.content) for each in inputs]
        return Outputs(*self._engine.translate(texts, inputs[0].pair))


def staged(engine: Engine) -> StagedEngine:
    return engine if isinstance(engine, StagedEngine) else WholeTexts(engine)


def all_at_once(
    plans: Sequence[InputPlan[_Result]], decode: Callable[[list[Input]], Iterator[BatchPart]]
) -> list[_Result]:
    """Carry the plans out with no scheduler: each step is one batch for each kind of settings.

    A plan goes on as soon as it has its outputs, even if the rest of their batch is still out.
    """
    known: dict[Input, Any] = {}
    wants: dict[int, list[Input]] = {}
    results: dict[int, _Result] = {}

    def advance(index: int, outputs: list[Any] | None) -> None:
        try:
            wants[index] = next(plans[index]) if outputs is None else plans[index].send(outputs)
        except StopIteration as finished:
            wants.pop(index, None)
            results[index] = finished.value

    def advance_the_ready() -> None:
        for index in list(wants):
            while index in wants and all(each in known for each in wants[index]):
                advance(index, [known[each] for each in wants[index]])

    for index in range(len(plans)):
        advance(index, None)
    advance_the_ready()
    while wants:
        batches: defaultdict[object, list[Input]] = defaultdict(list)
        for each in dict.fromkeys(chain.from_iterable(wants.values())):
            if each not in known:
                batches[each.settings].append(each)
        for inputs, outputs in chain.from_iterable(map(decode, batches.values())):
            known.update(zip(inputs, outputs.each, strict=True))
            advance_the_ready()
    return [results[index] for index in range(len(plans))]
