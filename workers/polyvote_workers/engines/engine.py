"""What every engine offers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from polyvote_schemas.languages import Pair
from polyvote_schemas.work import Outcome
from polyvote_workers.engines.drafts import Reply, outcome_of


class Decoded(NamedTuple):
    """One reply for each text, in order, and the tokens that the batch took."""

    replies: list[Reply]
    source_tokens: int = 0
    target_tokens: int = 0

    @property
    def outcomes(self) -> list[Outcome]:
        return list(map(outcome_of, self.replies))


class Engine(Protocol):
    """The code that runs one system.

    Loading raises `EcosystemError` with a message that starts with the key at fault
    ("model: ..."). A text that this system can never translate gets a `Failure` as its reply.
    An exception means that the system itself is in trouble.
    """

    device: str

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded: ...


@runtime_checkable
class Speller(Protocol):
    """An engine whose vocabulary is at hand."""

    def unspellable(self, text: str) -> set[str]:
        """The text's characters that the system would not see."""


@runtime_checkable
class ReadsFiles(Protocol):
    """An engine whose answers depend on files, as well as on its settings."""

    def files_state(self) -> object:
        """What JSON can hold, and is different if the files that it loaded are."""
