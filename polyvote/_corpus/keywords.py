"""An article's keywords, and how close they are to those of other articles."""

import heapq
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import regex

from polyvote_text.scripts import HAN, SOUTHEAST_ASIAN, TIBETAN, UNSPACED_SCRIPTS, letters_of

_KEYWORDS = 50
# Hiragana is left out, since it mostly spells grammar.
_IN_BIGRAMS = letters_of(HAN, SOUTHEAST_ASIAN, TIBETAN)
_TERM = regex.compile(
    rf"(?P<unspaced>[{_IN_BIGRAMS}]+)|[\p{{Katakana}}ー]{{2,}}"
    rf"|[[\p{{L}}\p{{M}}]--[{letters_of(*UNSPACED_SCRIPTS)}]]{{2,}}",
    regex.VERSION1,
)

Keywords = dict[str, float]


def terms(text: str) -> Iterator[str]:
    """Words; and where a script does not mark them, each two neighbouring characters."""
    for match in _TERM.finditer(unicodedata.normalize("NFKC", text).casefold()):
        run = match[0]
        if match["unspaced"] and len(run) > 1:
            yield from (run[start : start + 2] for start in range(len(run) - 1))
        else:
            yield run


class TermRarity:
    """How rare each term is in a collection."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._articles = 0
        self._articles_with: Counter[str] = Counter()
        for text in texts:
            self._articles += 1
            self._articles_with.update(set(terms(text)))

    def keywords(self, text: str) -> Keywords:
        """The terms of highest TF-IDF, as a vector of length 1."""
        weights = (
            ((1 + math.log(count)) * self._rarity(term), term)
            for term, count in Counter(terms(text)).items()
        )
        best = heapq.nlargest(_KEYWORDS, weights)
        norm = math.hypot(*(weight for weight, _ in best))
        return {term: weight / norm for weight, term in best}

    def _rarity(self, term: str) -> float:
        return math.log((self._articles + 1) / (self._articles_with[term] + 0.5))


class KeywordIndex:
    """The keywords of a collection, by term."""

    def __init__(self, articles: Iterable[Keywords]) -> None:
        self._postings: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for article, keywords in enumerate(articles):
            for term, weight in keywords.items():
                self._postings[term].append((article, weight))

    def similarity(self, keywords: Keywords) -> float:
        """The cosine with the closest article."""
        cosines: defaultdict[int, float] = defaultdict(float)
        for term, weight in keywords.items():
            for article, other in self._postings.get(term, ()):
                cosines[article] += weight * other
        return max(cosines.values(), default=0.0)
