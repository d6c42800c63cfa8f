"""What a vote compares. Every candidate has the same markup, so agreeing on that says nothing."""

from polyvote_text.html.reader import read_html
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.numbered_tags import without_tags


def source_words(text: str, format: str) -> str:
    """The text without its markup. Raises PastLimitError."""
    if format == "html":
        text = " ".join(unit.text for unit in read_html(text).units)
    return without_tags(text)


def words_of(text: str, format: str) -> str:
    """The text without its markup, or as it is if that cannot be read."""
    try:
        return source_words(text, format)
    except PastLimitError:
        return text
