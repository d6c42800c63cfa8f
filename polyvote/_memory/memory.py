"""Approve, find and forget translations, in the same way on this machine and through Kafka."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from itertools import islice

from polyvote_schemas.approvals import Approval
from polyvote_schemas.languages import Pair
from polyvote_streams.memory.checking import Refusal, checked
from polyvote_streams.memory.index import Changes, Index, changes_of
from polyvote_streams.memory.matching import Matcher, NearMatch

# Few enough that another process waits about a second for the file.
_APPROVALS_AT_ONCE = 20_000


class Memory(ABC):
    """It loads no model, and decodes nothing."""

    @property
    @abstractmethod
    def index(self) -> Index:
        """What has been approved. Only read it."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _apply(self, changes: Changes) -> None:
        """Return once the changes are durable."""

    def approve(self, approvals: Iterable[Approval]) -> list[Refusal]:
        """Store the approvals, and return those that cannot be. The last for a text stands."""
        refusals = []
        unread = map(checked, approvals)
        while batch := list(islice(unread, _APPROVALS_AT_ONCE)):
            refusals += [each for each in batch if isinstance(each, Refusal)]
            self._apply(changes_of(each for each in batch if isinstance(each, Approval)))
        return refusals

    def exact(
        self,
        text: str,
        pair: Pair,
        scope: str | None = None,
        context: str = "",
        *,
        only: Collection[str] | None = None,
    ) -> str | None:
        """The approved translation with the text's own tags, if their places are known."""
        fit = Matcher(self.index).exact(text, pair, scope, context, only=only)
        return fit.text if fit and not fit.has_guessed_tags else None

    def near(
        self, text: str, pair: Pair, scope: str | None = None, most: int = 3
    ) -> list[NearMatch]:
        return Matcher(self.index).near(text, pair, scope, most)


def context_of(key: str, context: str = "") -> str:
    """A message's key and its context as one, joined as gettext does."""
    return f"{context}\x04{key}" if context else key
