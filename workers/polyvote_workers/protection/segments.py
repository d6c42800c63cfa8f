"""Cut a text's parts into sentences, with no cut inside anything protected."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

import regex

from polyvote_text.placeholders.parsing import PAIRED, Found, Kind, Part, refined
from polyvote_text.sentences import halves, split_sentences

# In characters. It bounds the stand-ins in one sentence, and the search for a tag's place.
_LONGEST = 600
_WRAP = regex.compile(r"(?<=[\w,]) *+\r?\n[ \t]*+(?=\p{Ll})")


def sentences(parts: Sequence[Part], language: str) -> Iterator[list[Part]]:
    """The white space and emoji around a sentence come as pieces of their own."""
    if any(part.kind is Kind.BREAK for part in parts):
        parts = list(map(_unwrapped, parts))
    for is_break, run in groupby(parts, lambda part: part.kind is Kind.BREAK):
        if is_break:
            yield list(run)
        else:
            for sentence in _sentences(deque(run), language):
                core = refined(sentence, _outer_spaces)
                before = _take_edge(core)
                core.reverse()
                after = _take_edge(core)
                yield from filter(None, (before, core[::-1], after[::-1]))


def _unwrapped(part: Part) -> Part:
    """In HTML that came as plain text, a line break need not end a sentence."""
    return Part(Kind.TEXT, _WRAP.sub(" ", part.text)) if part.kind is Kind.TEXT else part


def _outer_spaces(text: str) -> Iterator[Found]:
    start, end = len(text) - len(text.lstrip()), len(text.rstrip())
    for first, last in ((0, start), (max(start, end), len(text))):
        if first < last:
            yield first, last, Part(Kind.TEXT, text[first:last])


def _take_edge(parts: list[Part]) -> list[Part]:
    """Remove what comes before the words and has no bearing on them."""
    taken, place = [], 0
    while place < len(parts):
        kind, text = parts[place]
        if kind in PAIRED:
            place += 1
        elif text.isspace() or (kind is Kind.EMOJI and place == 0):
            taken.append(parts.pop(place))
        else:
            break
    return taken


def _sentences(parts: deque[Part], language: str) -> Iterator[list[Part]]:
    plain = "".join(map(_as_prose, parts))
    pieces = [piece for whole in split_sentences(plain, language) for piece in _bounded(whole)]
    position = 0
    for end in list(accumulate(map(len, pieces)))[:-1]:
        sentence = []
        while position < end or parts[0].kind is Kind.CLOSING:
            kind, text = part = parts.popleft()
            if kind is Kind.TEXT and position + len(text) > end:
                part = Part(kind, text[: end - position])
                parts.appendleft(Part(kind, text[end - position :]))
            sentence.append(part)
            position += len(_as_prose(part))
        yield sentence
    yield list(parts)


def _as_prose(part: Part) -> str:
    if part.kind is Kind.TEXT:
        return part.text
    return "" if part.kind in PAIRED else "Xxxx"


def _bounded(sentence: str) -> Iterator[str]:
    if len(sentence) > _LONGEST and (both := halves(sentence)):
        for half in both:
            yield from _bounded(half)
    else:
        yield sentence
