"""How much each run of words in a sentence looks like a phrase, whatever its inflection."""

from collections import Counter
from collections.abc import Iterator

import regex

from polyvote_text.placeholders.patterns import WORD

_MARK = regex.compile(r"[\p{P}\p{S}]")


def likenesses(phrase: str, sentence: str) -> Iterator[tuple[float, int, int]]:
    """(Dice coefficient of letter trigrams, start, end) for each run of a plausible length."""
    phrase_words = WORD.findall(phrase)
    wanted = Counter(gram for word in phrase_words for gram in _trigrams(word))
    if not wanted:
        exact = regex.finditer(regex.escape(phrase), sentence) if phrase else ()
        yield from ((1.0, *match.span()) for match in exact)
        return
    words = [(word.span(), _trigrams(word[0])) for word in WORD.finditer(sentence)]
    opens, closes = (bool(_MARK.match(char)) for char in (phrase[0], phrase[-1]))
    wanted_total = wanted.total()
    for first, ((start, _), _) in enumerate(words):
        # A phrase that has punctuation at an edge takes the translation's.
        start -= opens and start > 0 and bool(_MARK.match(sentence[start - 1]))
        seen: Counter[str] = Counter()
        shared = total = 0
        for (_, end), grams in words[first : first + 2 * len(phrase_words) + 1]:
            for gram in grams:
                seen[gram] += 1
                shared += seen[gram] <= wanted[gram]
            total += len(grams)
            end += closes and bool(_MARK.match(sentence[end : end + 1]))
            yield 2 * shared / (total + wanted_total), start, end


def _trigrams(word: str) -> list[str]:
    padded = f" {word.casefold()} "
    return [padded[place : place + 3] for place in range(len(padded) - 2)]
