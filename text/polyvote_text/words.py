"""What a vote compares. Every candidate has the same markup, so agreeing on that says nothing."""

from contextlib import suppress

from polyvote_text.html.reader import read_html
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.markup.numbered_tags import without_tags


def source_words(text: str, format: str) -> str:
    """The text without its markup. Raises PastLimitError."""
    if format == "html":
        text = " ".join(unit.text for unit in read_html(text).units)
    return without_tags(text)


def words_side_by_side(source: str, translation: str, format: str) -> list[tuple[str, str]]:
    """The words of each unit and of its translation, or of the whole where they do not pair up."""
    if format == "html":
        with suppress(PastLimitError):
            before, after = (read_html(text).units for text in (source, translation))
            if len(before) == len(after):
                return [
                    (without_tags(unit.text), without_tags(translated.text))
                    for unit, translated in zip(before, after, strict=True)
                ]
    return [(words_of(source, format), words_of(translation, format))]


def words_of(text: str, format: str) -> str:
    """The text without its markup, or as it is if that cannot be read."""
    try:
        return source_words(text, format)
    except PastLimitError:
        return text
