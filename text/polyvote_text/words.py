"""What a vote compares. Every candidate has the same markup, so agreeing on that says nothing."""

import contextlib
import re

from polyvote_text.html.reader import read_html
from polyvote_text.markup.pieces import PastLimitError

_PAIRED = re.compile(r"</?g\d+>")
_LONE = re.compile(r"<x\d+/>")


def source_words(text: str, format: str) -> str:
    """Raises PastLimitError."""
    if format == "html":
        text = " ".join(unit.text for unit in read_html(text).units)
    return _LONE.sub(" ", _PAIRED.sub("", text)) if "<" in text else text


def words_of(text: str, format: str) -> str:
    """A translation that cannot be read is compared as it is."""
    with contextlib.suppress(PastLimitError):
        return source_words(text, format)
    return text
