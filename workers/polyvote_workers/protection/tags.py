"""Put pairs of tags back around the right words of a sentence translated without them.

Models translate worse around any marker. So a pair's words are also translated on their own, and
the pair goes around the stretch of the sentence that is most like that.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from polyvote_text.placeholders.parsing import Kind, Part
from polyvote_text.placeholders.patterns import WORD
from polyvote_workers.protection.likeness import likenesses

_LEAST_LIKENESS = 0.3
_POSITION_WEIGHT = 0.1
_Place = tuple[int, int]


@dataclass(eq=False)
class Tagged:
    """A stretch of a sentence. A tag is empty where it lies in another sentence."""

    opening: str = ""
    closing: str = ""
    start: int = 0
    end: int = 0
    inner: list["Tagged"] = field(default_factory=list)


def untagged(parts: Sequence[Part]) -> tuple[str, Tagged]:
    text, unclosed = "", [Tagged()]
    for part in parts:
        if part.kind is Kind.OPENING:
            unclosed.append(Tagged(part.text, start=len(text)))
            unclosed[-2].inner.append(unclosed[-1])
        elif part.kind is not Kind.CLOSING:
            text += part.text
        elif len(unclosed) > 1:
            closed = unclosed.pop()
            closed.closing, closed.end = part.text, len(text)
        else:
            unclosed[0].inner = [Tagged("", part.text, 0, len(text), unclosed[0].inner)]
    for stretch in unclosed:
        stretch.end = len(text)
    return text, unclosed[0]


def phrases(source: str, outer: Tagged) -> Iterator[str]:
    """What has to be translated on its own."""
    for pair in outer.inner:
        if not _fills(source, pair, outer):
            yield source[pair.start : pair.end].strip()
        yield from phrases(source, pair)


class Retagger:
    """`alone` has each phrase's own translation. `guessed` says if a pair found no likeness."""

    def __init__(self, source: str, alone: Mapping[str, str]) -> None:
        self.guessed = False
        self._source = source
        self._alone = alone

    def tagged(self, outer: Tagged, translation: str) -> Iterator[Part]:
        places: dict[Tagged, _Place] = {}
        # A pair that runs into another sentence must hold this one's edge, so it chooses first.
        for pair in sorted(outer.inner, key=lambda pair: bool(pair.opening and pair.closing)):
            places[pair] = self._place(pair, outer, translation, list(places.values()))
        position = 0
        for pair, (start, end) in sorted(places.items(), key=lambda placed: placed[1]):
            yield Part(Kind.TEXT, translation[position : max(start, 0)])
            yield Part(Kind.OPENING, pair.opening)
            yield from self.tagged(pair, translation[max(start, 0) : end])
            yield Part(Kind.CLOSING, pair.closing)
            position = end
        yield Part(Kind.TEXT, translation[position:])

    def _place(self, pair: Tagged, outer: Tagged, translation: str, taken: list[_Place]) -> _Place:
        phrase = self._source[pair.start : pair.end].strip()
        readings = [phrase, self._alone.get(phrase, phrase)]
        found = [match for reading in readings for match in likenesses(reading, translation)]
        if _fills(self._source, pair, outer):
            found = [(1.0, 0, len(translation))]
        gaps = {0, len(translation), *(word.start() for word in WORD.finditer(translation))}
        gaps.update(min(max(edge, 0), len(translation)) for place in taken for edge in place)
        # Where there are no words to take, or none left, the pair stays empty.
        found += [(-1.0, gap, gap) for gap in sorted(gaps)]
        share = len(translation) / max(outer.end - outer.start, 1)
        expected = (pair.start - outer.start) * share, (pair.end - outer.start) * share
        options = []
        for likeness, start, end in found:
            distance = (abs(start - expected[0]) + abs(end - expected[1])) / (len(translation) or 1)
            # One step past the edge, so that no other pair can come outside it.
            place = start if pair.opening else -1, end if pair.closing else len(translation) + 1
            if not any(place[0] < other[1] and other[0] < place[1] for other in taken):
                telling = 0.0 if 0 < likeness < _LEAST_LIKENESS else likeness
                options.append((telling - _POSITION_WEIGHT * distance, telling, place))
        _, likeness, place = max(options)
        self.guessed |= bool(phrase) and likeness < _LEAST_LIKENESS
        return place


def _fills(source: str, pair: Tagged, outer: Tagged) -> bool:
    phrase = source[pair.start : pair.end].strip()
    return bool(phrase) and phrase == source[outer.start : outer.end].strip()
