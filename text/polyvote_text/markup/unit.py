"""One request's worth of text, whose inline markup has become numbered tags.

`<g1>…</g1>` stands for a pair, and `<x2/>` for anything else that must come back as it was.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyvote_schemas.messages import Failure
from polyvote_text.markup.pieces import Kind, Part, Piece, partners
from polyvote_text.markup.wraps import rewrapped, unwrapped

# Loose, so that a tag that was spaced out is seen to be damaged, and not taken for text.
TAG = re.compile(r"(< ?/? ?[gx] ?\d+ ?/? ?>)", re.IGNORECASE)
_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+|(?<!\S)[\w.+-]+@[\w-]+\.[\w.-]+")
# A unit is one line, and XML cannot hold the others at all.
_CONTROL = re.compile("[\0-\x08\n-\x1f\x85\u2028\u2029\ufffe\uffff]+")
_DAMAGED = Failure("damaged_markup", "the translation lost, repeated or crossed an inline tag")
_EMPTY = Failure("empty_translation", "the translation has no words")


class _Item(NamedTuple):
    """One piece, or a pair with no text inside, which is handled as one."""

    kind: Kind
    pieces: Sequence[Piece]


class Unit:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.parts: Sequence[Part] = pieces
        self.is_translated = False
        self.line = next((piece.line for piece in pieces if piece.text.strip()), 0)
        self._partners = partners(pieces)
        self._tags: dict[str, Sequence[Part]] = {}
        self._asides: list[str] = []
        self._numbers = itertools.count(1)
        items = list(self._items(pieces))
        start, end = self._sentence_in(items)
        self._sentence = _pieces_of(items[start:end])
        spaced = "".join(self._tagged(items[start:end]))
        self.text = spaced.strip()
        lead, _, trail = spaced.partition(self.text or " ")
        self._before: list[Part] = [*_pieces_of(items[:start]), lead]
        self._after: list[Part] = [trail, *_pieces_of(items[end:])]

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, _ADDRESS.sub("", TAG.sub(" ", self.text))))

    def accept(self, translation: str) -> Failure | None:
        """Put the translation in the source's place, or say why it cannot go there."""
        cut = TAG.split(_CONTROL.sub(" ", translation).strip())
        tags = cut[1::2]
        if sorted(tags) != sorted(self._tags):
            return _DAMAGED
        if _parents(tags) != _parents(TAG.findall(self.text)):
            return _DAMAGED
        asides = set(self._asides)
        if [tag for tag in tags if tag in asides] != self._asides:
            return _DAMAGED
        if not "".join(cut[::2]).strip():
            return _EMPTY
        parts = [part for chunk in cut for part in self._tags.get(chunk, [chunk])]
        self.parts = [*self._before, *rewrapped(parts, self._sentence), *self._after]
        self.is_translated = True
        return None

    def _items(self, pieces: Sequence[Piece]) -> Iterator[_Item]:
        places = {piece: place for place, piece in enumerate(pieces)}
        closings = set(self._partners.values())
        place = 0
        while place < len(pieces):
            piece = pieces[place]
            group: Sequence[Piece] = [piece]
            kind = piece.kind
            if piece in self._partners:
                whole = pieces[place : places[self._partners[piece]] + 1]
                if not any(inside.text.strip() for inside in whole):
                    is_word = any(inside.kind is Kind.WORD for inside in whole)
                    kind, group = Kind.WORD if is_word else Kind.ASIDE, whole
            elif kind in (Kind.OPENING, Kind.CLOSING) and piece not in closings:
                kind = Kind.ASIDE
            yield _Item(kind, group)
            place += len(group)

    def _sentence_in(self, items: list[_Item]) -> tuple[int, int]:
        """Leave out what only surrounds the words, so that the engines see fewer tags."""
        start, end = 0, len(items)
        while start < end:
            if _is_silent(items[start]):
                start += 1
            elif _is_silent(items[end - 1]):
                end -= 1
            elif self._partners.get(items[start].pieces[0]) is items[end - 1].pieces[0]:
                start, end = start + 1, end - 1
            else:
                break
        return start, end

    def _tagged(self, items: list[_Item]) -> Iterator[str]:
        closing_tags: list[str] = []
        for is_text, run in itertools.groupby(items, lambda i: i.kind in (Kind.TEXT, Kind.WRAP)):
            if is_text:
                for place, chunk in enumerate(TAG.split(unwrapped(_pieces_of(list(run))))):
                    # Text that looks like one of our tags travels inside a real one.
                    yield self._tag(f"<x{next(self._numbers)}/>", [chunk]) if place % 2 else chunk
                continue
            for kind, group in run:
                if kind is Kind.CLOSING:
                    tag = closing_tags.pop()
                elif kind is Kind.OPENING:
                    tag = f"<g{next(self._numbers)}>"
                    closing_tags.append(tag.replace("<", "</"))
                else:
                    tag = f"<x{next(self._numbers)}/>"
                    if kind is Kind.ASIDE:
                        self._asides.append(tag)
                yield self._tag(tag, group)

    def _tag(self, tag: str, parts: Sequence[Part]) -> str:
        self._tags[tag] = parts
        return tag


def _pieces_of(items: list[_Item]) -> list[Piece]:
    return [piece for item in items for piece in item.pieces]


def _is_silent(item: _Item) -> bool:
    is_space = item.kind is Kind.TEXT and not item.pieces[0].text.strip()
    return is_space or item.kind in (Kind.ASIDE, Kind.WRAP)


def _parents(tags: list[str]) -> dict[str, str] | None:
    """The pair that each pair lies in, or None if they cross."""
    parents, unclosed = {}, [""]
    for tag in tags:
        if tag.startswith("<g"):
            parents[tag] = unclosed[-1]
            unclosed.append(tag)
        elif tag.startswith("</") and unclosed.pop() != tag.replace("/", ""):
            return None
    return parents
