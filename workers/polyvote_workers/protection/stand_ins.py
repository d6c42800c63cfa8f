"""Show a system short, harmless words in the place of what it must not touch."""

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import regex

from polyvote_text.checks.damage import in_order
from polyvote_text.placeholders.parsing import PAIRED, Kind, Part, joined
from polyvote_text.placeholders.patterns import NUMERIC, SPACED

# The first is best for the words around it. The next is for when a system loses the first.
STYLES = ("X", "ZX")
_LETTER = regex.compile(SPACED)
# What makes one word of two placeholders, as in %d/%d.
_JOINT = re.compile(r"[-/.:_+@=]*")


class _Hidden(NamedTuple):
    parts: list[Part]
    # Whether a space was added, to part the stand-in from a word.
    padded_before: bool
    padded_after: bool


class Masked:
    """`parts` are the sentence's tags, and its text with the stand-ins."""

    def __init__(self, sentence: Sequence[Part], style: str) -> None:
        self.original = joined(sentence)
        self.parts: list[Part] = []
        self._hidden: dict[str, _Hidden] = {}
        groups = _grouped(sentence)
        visible = joined(part for part in sentence if part.kind is Kind.TEXT).upper()
        names = (name for n in count(1) if (name := f"{style}{n}") not in visible)
        # A count gets a number, or "X1 files" would become "X1-Dateien".
        numbers = (name for n in count(37, 3) if (name := str(n)) not in visible)
        for place, group in enumerate(groups):
            if group[0].kind in (Kind.TEXT, *PAIRED):
                self.parts += group
                continue
            is_count = style == STYLES[0] and len(group) == 1 and NUMERIC.fullmatch(group[0].text)
            name = next(numbers if is_count else names)
            if is_count and group[0].kind is Kind.ONE and "1" not in (*visible, *self._hidden):
                name = "1"
            before, after = _touches(groups[:place][::-1], -1), _touches(groups[place + 1 :], 0)
            self._hidden[name] = _Hidden(group, before, after)
            self.parts.append(Part(Kind.TEXT, " " * before + name + " " * after))
        either = "|".join(self._hidden) or "(?!)"
        self._pattern = re.compile(rf"( ?)(?<![A-Za-z0-9])({either})(?!\d)( ?)", re.IGNORECASE)

    def has_words(self, masked: str) -> bool:
        return any(map(str.isalpha, self._pattern.sub("", masked)))

    def came_back(self, translation: str) -> bool:
        """Each once, and in the same order where the order tells them apart."""
        found = [match[2].upper() for match in self._pattern.finditer(translation)]
        if sorted(found) != sorted(self._hidden):
            return False
        ordered = [name for name, hidden in self._hidden.items() if in_order(hidden.parts)]
        return [name for name in found if name in ordered] == ordered

    def restored(self, translation: Iterable[Part]) -> str:
        return "".join(
            self._pattern.sub(self._original, text) if kind is Kind.TEXT else text
            for kind, text in translation
        )

    def _original(self, match: re.Match[str]) -> str:
        parts, padded_before, padded_after = self._hidden[match[2].upper()]
        return match[1] * (not padded_before) + joined(parts) + match[3] * (not padded_after)


def _grouped(sentence: Sequence[Part]) -> list[list[Part]]:
    groups: list[list[Part]] = []
    for part in sentence:
        if _is_hidden(part) and groups and _is_hidden(groups[-1][0]):
            groups[-1].append(part)
        elif _is_hidden(part) and len(groups) > 1 and _joins(groups[-2][0], groups[-1][0]):
            groups[-2:] = [[*groups[-2], *groups[-1], part]]
        else:
            groups.append([part])
    return groups


def _is_hidden(part: Part) -> bool:
    return part.kind not in (Kind.TEXT, *PAIRED)


def _joins(previous: Part, gap: Part) -> bool:
    return _is_hidden(previous) and gap.kind is Kind.TEXT and bool(_JOINT.fullmatch(gap.text))


def _touches(outwards: list[list[Part]], edge: int) -> bool:
    beside = (group[0] for group in outwards if group[0].kind not in PAIRED)
    part = next(beside, None)
    return part is not None and (_is_hidden(part) or bool(_LETTER.match(part.text[edge])))
