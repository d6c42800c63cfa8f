"""The language model of the paper's domain classifier (Cuong 2019, section 5.2).

It counts characters, so it needs no tokeniser and no shared vocabulary, and is smoothed by
Witten-Bell interpolation.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

_ORDER = 5
_ALPHABET = 0x110000
_MOST_CHARACTERS = 1_000_000


class CharacterModel:
    def __init__(self, lines: Sequence[str]) -> None:
        """A long text is thinned evenly."""
        step = max(math.ceil(sum(map(len, lines)) / _MOST_CHARACTERS), 1)
        self._counts = Counter(window for line in lines[::step] for window in _windows(line))
        for window, count in list(self._counts.items()):
            for start in range(1, _ORDER):
                self._counts[window[start:]] += count
        self._totals: Counter[str] = Counter()
        self._kinds: Counter[str] = Counter()
        for ngram, count in self._counts.items():
            self._totals[ngram[:-1]] += count
            self._kinds[ngram[:-1]] += 1

    def log_probability(self, text: str) -> float:
        return sum(math.log(self.probability(window)) for window in _windows(text))

    def probability(self, window: str) -> float:
        """Of the last character, after those before it."""
        probability = 1 / _ALPHABET
        for start in reversed(range(len(window))):
            context = window[start:-1]
            if kinds := self._kinds[context]:
                seen = self._counts[window[start:]]
                probability = (seen + kinds * probability) / (self._totals[context] + kinds)
        return probability


def _windows(line: str) -> Iterator[str]:
    padded = "\n" * (_ORDER - 1) + line.strip() + "\n"
    return (padded[start : start + _ORDER] for start in range(len(padded) - _ORDER + 1))
