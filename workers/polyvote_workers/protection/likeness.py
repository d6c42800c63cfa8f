"""How much each run of words in a sentence looks like a phrase, whatever its inflection."""

from collections import Counter
from collections.abc import Iterator

import regex

from polyvote_text.scripts import WORD

_MARK = regex.compile(r"[\p{P}\p{S}]")


def likenesses(phrase: str, sentence: str) -> Iterator[tuple[float, int, int]]:
    """(Dice coefficient of letter trigrams, start, end) for each run of a plausible length."""
    phrase_words = WORD.findall(phrase)
    if not phrase_words:
        yield from _exact_matches(phrase, sentence)
        return
    wanted = Counter(trigram for word in phrase_words for trigram in _trigrams(word))
    wanted_total = wanted.total()
    most_words = longest_run(phrase)
    words = list(WORD.finditer(sentence))
    trigrams = [_trigrams(word[0]) for word in words]
    # A phrase that has punctuation at an edge takes the translation's.
    starts_with_mark, ends_with_mark = _is_mark(phrase[0]), _is_mark(phrase[-1])
    for first in range(len(words)):
        start = words[first].start()
        if starts_with_mark and start > 0 and _is_mark(sentence[start - 1]):
            start -= 1
        seen: Counter[str] = Counter()
        shared = total = 0
        for last in range(first, min(first + most_words, len(words))):
            for trigram in trigrams[last]:
                seen[trigram] += 1
                if seen[trigram] <= wanted[trigram]:
                    shared += 1
            total += len(trigrams[last])
            end = words[last].end()
            if ends_with_mark and _is_mark(sentence[end : end + 1]):
                end += 1
            yield 2 * shared / (total + wanted_total), start, end


def longest_run(phrase: str) -> int:
    """The most words that a phrase may become."""
    return 2 * len(WORD.findall(phrase)) + 1


def _exact_matches(phrase: str, sentence: str) -> Iterator[tuple[float, int, int]]:
    if phrase:
        for match in regex.finditer(regex.escape(phrase), sentence):
            yield 1.0, match.start(), match.end()


def _is_mark(character: str) -> bool:
    return _MARK.match(character) is not None


def _trigrams(word: str) -> list[str]:
    padded = f" {word.casefold()} "
    return [padded[place : place + 3] for place in range(len(padded) - 2)]
