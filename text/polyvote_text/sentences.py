"""Cut text into sentences, and put their translations back together.

Every cut is lossless: the pieces, joined, are the text.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import sentencex

_SPACE = re.compile(r"\s")
_COLUMN_GAP = re.compile(r"(?<=\S)(?: {0,3}\t| {4})[ \t]*+(?=\S)")
_ENCLOSING = re.compile(r"""["“”„«»‹›‘‚()\[\]「」『』（）]|(?<!\w)['’]|['’](?!\w)""")
# From the best place to cut a sentence to the worst.
_BREAKS = (re.compile(r"[.!?;:]\s+|[。！？；：]"), re.compile(r",\s+|[，、]"), re.compile(r"\s+"))
# Thai, Lao, Tibetan, Burmese, Ethiopic's punctuation, Khmer, Chinese and Japanese.
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1361-\u1368\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"
    "\U00020000-\U0003ffff]"
)
_SHARED_PUNCTUATION = ".!?…\"'”’)]"
_WRITTEN_WITHOUT_SPACES = {"zh", "ja", "yue", "wuu", "lzh"}
# sentencex runs on before a digit or a small letter, as if this could end an abbreviation.
_AFTER_FULL_STOP = re.compile(r"。 *+(?=[0-9a-z])")


def split_sentences(text: str, language: str) -> Iterator[str]:
    """Each piece keeps the white space around it, and none runs over a line break or a tab."""
    for line in (cell for row in text.splitlines(keepends=True) for cell in _cells(row)):
        # sentencex trips over white space of more than one byte, so it is shown none.
        for sentence in _cut(line, _boundaries(_SPACE.sub(" ", line), language)):
            yield from _cut(sentence, _boundaries_in_quotes(sentence, language))


def halves(sentence: str) -> tuple[str, str] | None:
    """Cut at the best break near the middle. None for what has no break, such as a URL."""
    middle, margin = len(sentence) // 2, len(sentence) // 4
    for kind in _BREAKS:
        if cuts := [m.end() for m in kind.finditer(sentence, margin, len(sentence) - margin - 1)]:
            break
    else:
        start, end = len(sentence) - len(sentence.lstrip()), len(sentence.rstrip())
        cuts = [m.end() for m in _SPACE.finditer(sentence, start, end)]
        cuts += [m.end() for m in _UNSPACED.finditer(sentence, start, end - 1)]
        cuts += [m.start() for m in _UNSPACED.finditer(sentence, start + 1, end)]
    if not cuts:
        return None
    best = min(cuts, key=lambda cut: abs(cut - middle))
    return sentence[:best], sentence[best:]


def rejoin(pieces: Sequence[str], translations: Sequence[str | None], language: str) -> str:
    """Put each translation in its piece's place. A piece with None stays as it is."""
    spaced = language not in _WRITTEN_WITHOUT_SPACES
    parts: list[str] = []
    gap = ""
    follows_translation = False
    for piece, translation in zip(pieces, translations, strict=True):
        content = piece.strip()
        if not content:
            gap += piece
            continue
        before, _, after = piece.partition(content)
        gap += before
        if follows_translation and translation is not None:
            if spaced:
                gap = gap or " "
            elif not gap.strip(" "):
                gap = ""
        parts += gap, content if translation is None else translation
        gap, follows_translation = after, translation is not None
    return "".join(parts) + gap


def _cells(line: str) -> list[str]:
    """A model would run columns together, and close the gaps."""
    return _cut(line, (gap.end() for gap in _COLUMN_GAP.finditer(line)))


def _cut(text: str, boundaries: Iterable[int]) -> list[str]:
    cuts = [0, *(cut for cut in boundaries if _is_between_words(text, cut)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if start < end]


def _is_between_words(text: str, cut: int) -> bool:
    """sentencex also ends a sentence inside ASP.NET or a URL, where rejoining adds a space."""
    if _SPACE.search(text, max(cut - 1, 0), cut + 1):
        return True
    return bool(_UNSPACED.match(text[max(cut - 8, 0) : cut].rstrip(_SHARED_PUNCTUATION)[-1:]))


def _boundaries(text: str, language: str) -> list[int]:
    try:
        sentences = sentencex.segment(language, text)
    except BaseException as error:
        # A panic in Rust arrives as this class, which cannot be imported and is no Exception.
        if type(error).__name__ != "PanicException":
            raise
        return []
    boundaries, position = [], 0
    for sentence in sentences:
        if (content := sentence.strip()) and (start := text.find(content, position)) >= 0:
            boundaries.append(start)
            position = start + len(content)
    return sorted({*boundaries[1:], *(stop.end() for stop in _AFTER_FULL_STOP.finditer(text))})


def _boundaries_in_quotes(sentence: str, language: str) -> Iterator[int]:
    """sentencex keeps a quotation whole, but given several sentences a model drops some."""
    bare, marks = _ENCLOSING.subn(" ", sentence)
    if not marks:
        return
    for boundary in _boundaries(_SPACE.sub(" ", bare), language):
        cut = boundary
        while cut and _opens(sentence, cut - 1):
            cut -= 1
        # As in: "Why?" she asked.
        if not sentence[boundary].islower():
            yield cut


def _opens(text: str, index: int) -> bool:
    if not _ENCLOSING.match(text, index):
        return False
    return unicodedata.category(text[index]) == "Ps" or text[index - 1 : index].isspace()
