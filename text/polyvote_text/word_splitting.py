"""Cut a text into words, quickly enough to do it for every candidate."""

import re

from polyvote_text.scripts import WORD

# Text of these characters has no marks and no unspaced script, so a far quicker pattern will do.
_BEYOND_SIMPLE_ALPHABETS = re.compile(r"[^\0-\u02ff\u0370-\u0482\u048a-\u052f\u2000-\u20cf]")
_SIMPLE_WORD = re.compile(r"[^\W_]+")


def split_words(text: str) -> list[str]:
    """What `WORD` finds."""
    return (WORD if _BEYOND_SIMPLE_ALPHABETS.search(text) else _SIMPLE_WORD).findall(text)
