"""Find a glossary's terms in a source, and check for their translations."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import regex

from polyvote_text.markup.pieces import Found, Kind, Piece, refined
from polyvote_text.scripts import SPACED_LETTER, UNSPACED_LETTER

_TOKEN = regex.compile(rf"{SPACED_LETTER}+|\S")
_UNSPACED = regex.compile(UNSPACED_LETTER)
# Room for an ending, as in Rechnung-en. Korean adds its particles likewise.
_LONGEST_ENDING = 2


class Glossary:
    def __init__(self, terms: Mapping[str, str]) -> None:
        self.terms = terms
        self._entries: defaultdict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)
        for term, translation in terms.items():
            key = tuple(map(_folded, _TOKEN.findall(term)))
            self._entries[key][term] = translation
            self._lengths[key[0]].add(len(key))

    def applied(self, pieces: Sequence[Piece]) -> list[Piece]:
        """The pieces, with each term replaced by its translation."""
        return refined(pieces, self._find) if self._entries else list(pieces)

    def _find(self, text: str) -> Iterator[Found]:
        tokens = list(_TOKEN.finditer(text))
        folded = [_folded(token[0]) for token in tokens]
        resume = 0
        for place, first in enumerate(folded):
            if place < resume:
                continue
            for length in sorted(self._lengths.get(first, ()), reverse=True):
                key = tuple(folded[place : place + length])
                start, end = tokens[place].start(), tokens[place + len(key) - 1].end()
                if translation := self._translation(key, text[start:end]):
                    yield start, end, Piece(Kind.TERM, translation)
                    resume = place + len(key)
                    break

    def _translation(self, key: tuple[str, ...], written: str) -> str | None:
        """The term's translation. Case counts only between entries, and in capitals: IT."""
        entries = self._entries.get(key, {})
        if written in entries:
            return entries[written]
        for term, translation in entries.items():
            if not term.isupper():
                if written.isupper() and len(written) > 1:
                    return translation.upper()
                is_raised = written[0].isupper() and term[0].islower() and translation.islower()
                return translation[0].upper() + translation[1:] if is_raised else translation
        return None


def uses_terms(pieces: Sequence[Piece], translation: str) -> bool:
    wanted = Counter(piece.source for piece in pieces if piece.kind is Kind.TERM)
    return all(len(_as_word(term).findall(translation)) >= count for term, count in wanted.items())


def _as_word(term: str) -> regex.Pattern[str]:
    start = "" if _UNSPACED.match(term) else f"(?<!{SPACED_LETTER})"
    end = "" if _UNSPACED.match(term[-1]) else f"(?!{SPACED_LETTER}{{{_LONGEST_ENDING + 1}}})"
    # Only the first letter may change case, as it does at the start of a sentence.
    return regex.compile(f"{start}(?i:{regex.escape(term[0])}){regex.escape(term[1:])}{end}")


def _folded(token: str) -> str:
    return token.casefold().replace("’", "'")
