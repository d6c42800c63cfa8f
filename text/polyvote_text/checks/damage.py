"""Whether a translation has all that was protected in its source, and nothing more."""

from collections import Counter
from collections.abc import Iterator, Sequence

from polyvote_text.placeholders.parsing import Kind, Part, branches, parse
from polyvote_text.placeholders.patterns import SEQUENTIAL


def is_intact(source: str, translation: str) -> bool:
    before, after = parse(source), parse(translation)
    same_things = Counter(_inventory(before)) == Counter(_inventory(after))
    return same_things and in_order(before) == in_order(after)


def in_order(parts: Sequence[Part]) -> list[str]:
    """What may not change places: arguments with no name or number, and tags that are no pair."""
    return [
        found
        for kind, text in parts
        if kind not in (Kind.TEXT, Kind.CHOICE)
        for found in ([text] if _is_fixed_tag(kind, text) else SEQUENTIAL.findall(text))
        if found != "%%"
    ]


def _is_fixed_tag(kind: Kind, text: str) -> bool:
    is_unpaired = kind is Kind.WORD and text[0] in "<[" and not text.endswith("/>")
    return is_unpaired or kind is Kind.BREAK


def _inventory(parts: Sequence[Part]) -> Iterator[tuple[str, ...]]:
    """A pair is listed with the one that it lies in, and an ICU message with its choice."""
    unclosed = [""]
    for kind, text in parts:
        if kind is Kind.OPENING:
            unclosed.append(text)
        elif kind is Kind.CLOSING:
            yield text, unclosed.pop(), unclosed[-1]
        elif kind is Kind.CHOICE:
            syntax, messages = branches(text)
            yield tuple("".join(piece.split()) for piece in syntax)
            for number, message in enumerate(messages):
                yield from ((str(number), *item) for item in _inventory(message))
        elif kind is not Kind.TEXT:
            yield (text,)
