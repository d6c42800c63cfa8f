"""Find and cut the repetitions that a translator falls into.

`_repetitions` finds them in any list of tokens. A model's subwords and a text's words differ only
in which repetitions count as a loop.
"""

import operator
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from polyvote_text.scripts import UNSPACED_LETTER, WORD, size_in_letters

_LONGEST_ROUND_OF_SUBWORDS = 24
_LONGEST_ROUND_OF_WORDS = 60
# All but the spaces and punctuation that may stand between two rounds.
_TEXT_TOKEN = regex.compile(rf"{WORD.pattern}|[^\s,.;:!?，。、；：！？]")
_UNSPACED = regex.compile(UNSPACED_LETTER)
_FEWEST_ROUNDS = 3
# These scripts repeat a character or two in ordinary words, so it takes a round more.
_FEWEST_UNSPACED_ROUNDS = 4
# "Yes. Yeah. Yep." may well become "Ja. Ja. Ja.", but it grows no longer by that.
_FEWEST_ROUNDS_WITHOUT_GROWTH = 6
# Laughter and cries are written with one character many times, as in 哈哈哈哈.
_FEWEST_ROUNDS_OF_A_LETTER = 16


class Loop(NamedTuple):
    """`tokens[start:end]` only repeats the `period` tokens before it."""

    start: int
    end: int
    period: int

    @property
    def rounds(self) -> int:
        """The whole ones, with the first."""
        return 1 + (self.end - self.start) // self.period

    @property
    def end_of_whole_rounds(self) -> int:
        return self.start + (self.rounds - 1) * self.period


def _repetitions(tokens: Sequence[str], longest_period: int) -> Iterator[Loop]:
    """Each stretch with a letter that comes at least twice in a row, the shortest period first."""
    for period in range(1, min(len(tokens) // 2, longest_period) + 1):
        start = period
        for repeats, run in groupby(map(operator.eq, tokens[period:], tokens)):
            end = start + len(list(run))
            if repeats and end - start >= period:
                first_round = "".join(tokens[start - period : start])
                if any(map(str.isalpha, first_round)):
                    yield Loop(start, end, period)
            start = end


def find_loop(subwords: list[str]) -> Loop | None:
    """The first stretch that comes round a third time, or twice if that is all."""
    # A quick way out for ordinary sentences, in which most tokens differ.
    if len(set(subwords)) * 4 > len(subwords) * 3:
        return None
    for loop in _repetitions(subwords, _LONGEST_ROUND_OF_SUBWORDS):
        begins_a_third_round = loop.end - loop.start > loop.period
        is_all = loop.start == loop.period and loop.end == len(subwords)
        if begins_a_third_round or is_all:
            return loop
    return None


def without_loops(subwords: list[str]) -> list[str]:
    """Cut each loop in a model's output to one round."""
    while loop := find_loop(subwords):
        kept = subwords[: loop.start]
        if loop.end < len(subwords):
            # Cut whole rounds only, because what follows may complete a word that one began.
            kept += subwords[loop.end_of_whole_rounds :]
        elif kept[-1] == ",":
            kept.pop()
        subwords = kept
    return subwords


def text_without_loops(source: str, translation: str) -> str:
    """Cut to one round what a translation repeats with no cause in its source."""
    if not _loops_in(_TEXT_TOKEN.findall(translation)):
        return translation
    growth = size_in_letters(translation) / max(size_in_letters(source), 1)
    if growth < 5 and _loops_in(_TEXT_TOKEN.findall(source.casefold())):
        return translation
    fewest_rounds = _FEWEST_ROUNDS if growth > 1.5 else _FEWEST_ROUNDS_WITHOUT_GROWTH
    while (shorter := _cut(translation, fewest_rounds)) != translation:
        translation = shorter
    return translation


def _cut(translation: str, fewest_rounds: int) -> str:
    """Cut each loop that has enough rounds, unless it overlaps one that was cut before it."""
    tokens = list(_TEXT_TOKEN.finditer(translation))
    kept: list[str] = []
    position = 0
    for loop in _loops_in([token[0] for token in tokens]):
        first, last = tokens[loop.start - loop.period], tokens[loop.start - 1]
        is_one_letter = last.end() - first.start() == 1
        is_long = loop.rounds >= (_FEWEST_ROUNDS_OF_A_LETTER if is_one_letter else fewest_rounds)
        if is_long and first.start() >= position:
            kept.append(translation[position : last.end()])
            position = tokens[loop.end_of_whole_rounds - 1].end()
    return "".join(kept) + translation[position:]


def _loops_in(words: list[str]) -> list[Loop]:
    """In the order of the text, and the shortest period first where several begin together."""
    loops = []
    for loop in _repetitions(words, min(len(words) // _FEWEST_ROUNDS, _LONGEST_ROUND_OF_WORDS)):
        is_unspaced = _UNSPACED.match(words[loop.start])
        if loop.rounds >= (_FEWEST_UNSPACED_ROUNDS if is_unspaced else _FEWEST_ROUNDS):
            loops.append(loop)
    return sorted(loops, key=lambda loop: loop.start - loop.period)
