"""What every engine offers: a plan for each text, and batches of what the plans want.

- `plan` does all that can wait, such as tokenising and reading the output. `decode` holds a core
  or a place on a GPU, so it does only what needs the model or the service.
- Only an engine's own plans read the content of its inputs and outputs. So an input may as well be
  a text with its translation, and an output a score.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

from polyvote_schemas.brief import NO_BRIEF, Brief
from polyvote_schemas.languages import Pair
from polyvote_text.source import Source
from polyvote_workers.engines.drafts import Reply
from polyvote_workers.engines.plans import Planned
from polyvote_workers.usage.calls import Tab


class Input(Struct, frozen=True, cache_hash=True):
    """What an engine decodes: a text, or a sentence's tokens. Equal inputs are decoded once.

    Only the copy that a service's `decode` gets may have a `tab`, to which its calls are charged.
    """

    pair: Pair
    content: str | tuple[str, ...]
    size: int
    attempt: int = 0
    brief: Brief = NO_BRIEF
    tab: Tab | None = None

    @property
    def settings(self) -> tuple[Pair, int]:
        """What the inputs of one batch must have in common."""
        return self.pair, self.attempt

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "".join(self.content)


class Outputs(NamedTuple):
    """What came of each input, in a form that the engine's plans know, or else a `Failure`."""

    each: list[Any]
    source_tokens: int = 0
    target_tokens: int = 0


class Capacity(NamedTuple):
    """How an engine takes batches.

    A model takes so many `tokens`, once each input is as long as the longest. Any other engine's
    batches are sized by its pace.
    """

    side_by_side: int = 1
    cores_each: int = 0
    tokens: int = 0


_Result = TypeVar("_Result")
InputPlan = Planned[Input, Any, _Result]
PlanTranslation = Callable[[Source, Pair, Brief], InputPlan[Reply]]
# Takes an input's index in its batch, and its output. It returns at once, in any thread.
OnOutput = Callable[[int, Any], None]
# In `decode`: when no job wants the batch any more, in seconds since 1970.
BATCH_DEADLINE = ContextVar("batch_deadline", default=math.inf)


def estimated_tokens(text: str) -> int:
    """For a system that does not say how many it took: one for every four bytes."""
    return math.ceil(len(text.encode()) / 4)


def texts_of(brief: Brief) -> list[str]:
    """The request's own words in a brief, which a system that takes them is charged for."""
    texts = [brief.context, brief.instructions]
    texts += [words for term in brief.terms for words in term]
    texts += [words for turn in brief.history for words in (turn.text, turn.translation)]
    return list(filter(None, texts))


def tokens_to_read(wanted: Input) -> int:
    return estimated_tokens("".join([wanted.text, *texts_of(wanted.brief)]))


class Engine(ABC):
    """The code that runs one system. Only `decode` need be written, if it takes whole texts.

    Loading raises `EcosystemError` with a message that starts with the key at fault
    ("model: ..."). A text that this system can never translate gets a `Failure` as its output.
    An exception means that the system itself is in trouble.
    """

    # "cpu", "cuda", "none", or "remote" for a service, which meters and times its own calls.
    device = "none"
    capacity = Capacity()
    # Then a page or a paragraph is not cut up for it.
    takes_whole_requests = False
    # With a known vocabulary, it gives the characters of a text that the system would not see.
    unspellable: Callable[[Source], set[str]] | None = None

    def usable_parts(self, brief: Brief, pair: Pair) -> Brief:
        """What it takes of a brief. Only that reaches `plan`, and the key of its cache.

        It takes all of what it has taken before.
        """
        return NO_BRIEF

    def plan(self, source: Source, pair: Pair, brief: Brief) -> InputPlan[Reply]:
        replies: list[Reply] = yield [Input(pair, source.text, len(source.text), brief=brief)]
        return replies[0]

    @abstractmethod
    def decode(self, inputs: Sequence[Input], on_output: OnOutput) -> Outputs:
        """Decode inputs that have the same settings, and return the outputs of all.

        Any that is final sooner may also be given to `on_output`, so that it is not kept waiting.
        """

    def stands_by(self, cached: str, source: Source, pair: Pair) -> bool:
        """Whether it could still give an answer that is in its cache."""
        return True

    def most_tokens(self, wanted: Input) -> tuple[float, float]:
        """The most that decoding it could be counted as reading, and as writing."""
        return tokens_to_read(wanted), math.inf

    def files_state(self) -> object:
        """What JSON can hold, and is different if the files that it loaded are."""
        return None
