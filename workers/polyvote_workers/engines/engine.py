"""What every engine offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_text.sentences import rejoin


class Marked(NamedTuple):
    """An outcome, and whether it was repaired."""

    outcome: Outcome
    repaired: bool = False


class Decoded(NamedTuple):
    """One outcome for each text, in order, and the tokens that the batch took."""

    outcomes: list[Outcome]
    source_tokens: int = 0
    target_tokens: int = 0
    # The places of the outcomes that the system did not get right by itself.
    repaired: frozenset[int] = frozenset()


class Engine(Protocol):
    """The code that runs one system.

    Loading raises `EcosystemError` with a message that starts with the key at fault
    ("model: ..."). A text that this system can never translate gets a `Failure` as its outcome.
    An exception means that the system itself is in trouble.
    """

    device: str

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded: ...


@runtime_checkable
class Speller(Protocol):
    """An engine whose vocabulary is at hand."""

    def unspellable(self, text: str) -> set[str]:
        """The text's characters that the system would not see."""


def assembled(
    segments: Sequence[str], outcomes: Sequence[Outcome | None], language: str
) -> Outcome:
    """A text's outcome from those of its segments. One with None stays as it is."""
    translations: list[str | None] = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        translations.append(outcome)
    return rejoin(segments, translations, language)
