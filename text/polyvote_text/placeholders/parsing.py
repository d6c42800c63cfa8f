"""A text as a list of parts: words to translate, and what must come back as it is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import regex

from polyvote_text.placeholders.patterns import BLOCKS, PROTECTED, SPACED, SUSPECT

_DEEPEST_PAIR = 50
_WORD_OR_SIGN = regex.compile(rf"(?:\0|{SPACED}|(?<=\d)[.,](?=\d))+")


class Kind(Enum):
    TEXT = auto()
    WORD = auto()  # Has a place in the sentence's grammar: a placeholder, a URL, a lone tag.
    ONE = auto()  # The # of an ICU message for the singular.
    EMOJI = auto()
    CHOICE = auto()  # An ICU plural or select, which holds messages of its own.
    TERM = auto()  # The glossary's translation, in the place of its term.
    OPENING = auto()
    CLOSING = auto()
    BREAK = auto()


PAIRED = (Kind.OPENING, Kind.CLOSING)


class Part(NamedTuple):
    kind: Kind
    text: str


# The start and end of a stretch of text, and the part that takes its place.
Found = tuple[int, int, Part]


def parse(text: str) -> list[Part]:
    """Joined, the parts are the text. Each opening tag has its closing one, and they nest."""
    matches = list(PROTECTED.finditer(text)) if SUSPECT.search(text) else []
    paired = _paired(matches)
    found = ((*m.span(), Part(paired.get(m.start()) or _kind(m), m[0])) for m in matches)
    return list(_around(text, found))


def joined(parts: Iterable[Part]) -> str:
    return "".join(part.text for part in parts)


def refined(parts: Sequence[Part], find: Callable[[str], Iterable[Found]]) -> list[Part]:
    """Take more out of the parts that are still text."""
    return [
        finer
        for part in parts
        for finer in (_around(part.text, find(part.text)) if part.kind is Kind.TEXT else [part])
    ]


def words_with(characters: set[str], text: str) -> Iterator[Found]:
    """A character is kept with its word or number: Muñoz, ¥5.50, m²."""
    if characters:
        for word in _WORD_OR_SIGN.finditer(text.translate(dict.fromkeys(map(ord, characters), 0))):
            if "\0" in word[0]:
                yield *word.span(), Part(Kind.WORD, text[word.start() : word.end()])


def branches(choice: str) -> tuple[list[str], list[list[Part]]]:
    """An ICU choice's syntax, and the messages that go between its pieces."""
    match = PROTECTED.match(choice)
    assert match is not None
    starts, ends = [0, *match.ends("branch")], [*match.starts("branch"), len(choice)]
    syntax = [choice[start:end] for start, end in zip(starts, ends, strict=True)]
    # In a select that lies in a plural, # is the number too, and elsewhere it does no harm.
    return syntax, [
        refined(parse(message), partial(_number_signs, selector))
        for selector, message in zip(match.captures("case"), match.captures("branch"), strict=True)
    ]


def _number_signs(selector: str, text: str) -> Iterator[Found]:
    part = Part(Kind.ONE if selector in ("one", "=1") else Kind.WORD, "#")
    return ((*sign.span(), part) for sign in regex.finditer("#", text))


def _around(text: str, found: Iterable[Found]) -> Iterator[Part]:
    position = 0
    for start, end, part in found:
        if position < start:
            yield Part(Kind.TEXT, text[position:start])
        yield part
        position = end
    if position < len(text):
        yield Part(Kind.TEXT, text[position:])


def _kind(match: regex.Match[str]) -> Kind:
    if match["tag"] and match["name"].lower() in BLOCKS:
        return Kind.BREAK
    return Kind.CHOICE if match["choice"] else Kind.EMOJI if match["emoji"] else Kind.WORD


def _paired(matches: list[regex.Match[str]]) -> dict[int, Kind]:
    """The inline tags that have a partner, by where they start."""
    kinds: dict[int, Kind] = {}
    unclosed: list[tuple[str, int]] = []
    for match in matches:
        if not match["tag"] or match[0].endswith("/>") or _kind(match) is Kind.BREAK:
            continue
        name = match[0][0] + match["name"].lower()
        if match[0][1] != "/":
            unclosed = [*unclosed[1 - _DEEPEST_PAIR :], (name, match.start())]
        elif depths := [depth for depth, (opened, _) in enumerate(unclosed) if opened == name]:
            kinds |= {unclosed[depths[-1]][1]: Kind.OPENING, match.start(): Kind.CLOSING}
            del unclosed[depths[-1] :]
    return kinds
