"""A text, with all that the process has worked out about it.

- A `Source` never changes, and neither may anything that it gives, so threads share it.
- Each fact is worked out when it is first asked for, and only once. A module that needs a fact of
  its own writes a function of a `Source`, and marks it with `once`.
- `Source.of` gives all who ask for one text the same object, for as long as any of them holds it.
  Nothing else keeps it, so a text that only waits costs no more than its string.
"""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, Final, TypeVar, cast
from weakref import WeakValueDictionary

from polyvote_text.html.reader import Page
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.numbered_tags import without_tags
from polyvote_text.markup.pieces import Kind, Piece
from polyvote_text.placeholders.parsing import parse
from polyvote_text.scripts import size_in_letters
from polyvote_text.sentences import split_sentences

_Fact = TypeVar("_Fact", bound=Callable[..., Any])

_IN_USE: "WeakValueDictionary[tuple[str, str], Source]" = WeakValueDictionary()
_UNKNOWN = object()
_FINDING = threading.Lock()
_CLAIM_ENDED = threading.Condition()


def forget_all() -> None:
    """For a forked child: any lock or claim may be held by a thread that only its parent has."""
    global _IN_USE, _FINDING, _CLAIM_ENDED
    _IN_USE, _FINDING, _CLAIM_ENDED = WeakValueDictionary(), threading.Lock(), threading.Condition()


def once(work_out: _Fact) -> _Fact:
    """Keep what a function returns with the `Source` that is its first argument.

    A fact should hold no `Source`: one that held itself would outlive its request.
    """

    @wraps(work_out)
    def fact(source: "Source", *arguments: object) -> object:
        key = (work_out, *arguments) if arguments else work_out
        facts = source._facts
        while (found := facts.get(key, _UNKNOWN)) is _UNKNOWN:
            # Threads seldom meet here, so a claim takes no lock until somebody waits for it.
            thread = threading.get_ident()
            try:
                if source._claims.setdefault(key, thread) == thread:
                    found = facts[key] = work_out(source, *arguments)
                    return found
            except BaseException:
                source._claims.pop(key, None)
                raise
            finally:
                if source._is_awaited:
                    with _CLAIM_ENDED:
                        _CLAIM_ENDED.notify_all()
            _wait_for(source, key)
        return found

    return cast(_Fact, fact)


def _wait_for(source: "Source", key: object) -> None:
    """Until the thread that claimed the fact has worked it out, or has failed."""
    source._is_awaited = True
    with _CLAIM_ENDED:
        _CLAIM_ENDED.wait_for(lambda: key in source._facts or key not in source._claims)


class Source:
    """A request's text, or one that comes of it: a unit, a sentence, a candidate."""

    __slots__ = ("__weakref__", "_claims", "_derived", "_facts", "_is_awaited", "format", "text")

    def __init__(self, text: str, format: str = "text") -> None:
        """Make one that nobody else will find."""
        self.text: Final = text
        self.format: Final = format
        self._facts: dict[object, Any] = {}
        self._claims: dict[object, int] = {}  # the thread that took on each fact
        self._is_awaited = False
        self._derived: dict[tuple[str, str], Source] = {}

    @staticmethod
    def of(text: str, format: str = "text") -> "Source":
        with _FINDING:
            source = _IN_USE.get((text, format))
            if source is None:
                source = _IN_USE[text, format] = Source(text, format)
            return source

    def derived(self, text: str, format: str = "text") -> "Source":
        """A text that comes of this one, and is remembered for as long."""
        if text == self.text and format == self.format:
            return self
        if (found := self._derived.get((text, format))) is None:
            found = self._derived[text, format] = Source.of(text, format)
        return found

    @property
    @once
    def pieces(self) -> tuple[Piece, ...]:
        """The text, cut around its placeholders and tags."""
        return tuple(parse(self.text))

    @property
    @once
    def page(self) -> Page:
        """The text, read as HTML. Raises PastLimitError."""
        return Page(self.text)

    @property
    def units(self) -> list["Source"]:
        """What is translated: a page's units, or a plain text itself. Raises PastLimitError."""
        if self.format != "html":
            return [self]
        return [self.derived(unit.text) for unit in self.page.units]

    @property
    def words(self) -> "Source":
        """The text without its markup, which every candidate shares. Raises PastLimitError."""
        if self.format != "html":
            return self.derived(without_tags(self.text))
        return self.derived(without_tags(" ".join(unit.text for unit in self.page.units)))

    @property
    def prose(self) -> "Source":
        """The text with a space for each placeholder, tag, address, piece of code and name."""
        return self.derived(self._prose())

    @once
    def _prose(self) -> str:
        # The sentence splitter takes no surrogates.
        pieces = self.derived(self.text.encode(errors="replace").decode()).pieces
        return "".join([piece.source if piece.kind is Kind.TEXT else " " for piece in pieces])

    @property
    @once
    def letters(self) -> int:
        """Its length, by a measure that holds across scripts."""
        return size_in_letters(self.text)

    @once
    def sentences(self, language: str) -> tuple[str, ...]:
        """Joined, they are the text."""
        return tuple(split_sentences(self.text, language))


def words_of(text: str, format: str) -> str:
    """What a vote compares: the text without its markup, or as it is if that cannot be read."""
    if format != "html":
        return without_tags(text)
    try:
        return Source.of(text, format).words.text
    except PastLimitError:
        return text
