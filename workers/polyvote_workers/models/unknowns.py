"""Put a source's unspellable characters where the model copied them as <unk>.

A model also writes <unk> for characters of its own, such as the Ö of Österreich. So one is taken
for a copy only when it touches the same letters and digits as it did in the source.
"""

import re
import unicodedata
from collections import defaultdict

from polyvote_text.source import Source, once
from polyvote_workers.models.tokeniser import UNKNOWN, Tokeniser, tokens_of

_LEADING_WORD = re.compile(r"[^\W_]*")
# Quotation marks and invisible hints, which a translation may do without.
_DISPENSABLE = {"Pi", "Pf", "Cf"}


def with_originals(tokeniser: Tokeniser, source: list[str], output: list[str]) -> list[str] | None:
    """Replace each <unk> that is a copy. None if the output lacks a character that matters."""
    unknown = set(tokeniser.unknown(source))
    seen = [UNKNOWN if token in unknown else token for token in source]
    originals = defaultdict(list)
    for index, token in enumerate(source):
        if token in unknown:
            originals[_context(seen, index)].append(token)
    restored = list(output)
    for index, token in enumerate(output):
        if token == UNKNOWN and (waiting := originals[_context(output, index)]):
            restored[index] = waiting.pop(0)
    left_out = [token for waiting in originals.values() for token in waiting]
    return None if any(matters(tokeniser, token) for token in left_out) else restored


@once
def unspellable(source: Source, tokeniser: Tokeniser) -> set[str]:
    """The characters that matter, and that the model would not see where they stand."""
    unknown = set("".join(tokeniser.unknown(tokens_of(source, tokeniser))))
    lost = {character for character in unknown if matters(tokeniser, character)}
    if not lost:
        return set()
    # The tokens are normalised: the text may have a lost letter's accent apart, or another form.
    lost |= {part for character in lost for part in unicodedata.normalize("NFD", character)[1:]}
    characters = set(source.text)
    return {each for each in characters if lost & {each, *unicodedata.normalize("NFKC", each)}}


def matters(tokeniser: Tokeniser, unknown: str) -> bool:
    """Whether losing it changes the meaning. A capital whose small letter is known does not."""
    if _DISPENSABLE.issuperset(map(unicodedata.category, unknown)):
        return False
    return bool(tokeniser.unknown(list(unknown.lower()))) or unknown == unknown.lower()


def _context(tokens: list[str], index: int) -> tuple[str, str]:
    before, after = "".join(tokens[:index]), "".join(tokens[index + 1 :])
    return _leading_word(before[::-1]), _leading_word(after)


def _leading_word(text: str) -> str:
    match = _LEADING_WORD.match(text)
    return match[0].casefold() if match else ""
