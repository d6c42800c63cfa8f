"""A paragraph's content as a string, which `sync` can carry from one file into another.

Styles are spelled out. Marks are only named, and are taken from the paragraph that gets it.
"""

import html
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from lxml.etree import _Element

from polyvote._documents.office.runs import InlineItem, InlineMark, Text, new_break
from polyvote._documents.office.styles import Style, without_links
from polyvote._documents.xml_reading import parse_xml
from polyvote_text.markup.pieces import Kind

_ITEM = re.compile(
    r'<mark name="(?P<name>[^"]*)"/>|<run>(?P<style>.*?>)(?P<styled>[^<>]*)</run>|(?P<text>[^<]+)',
    re.DOTALL,
)


def wording_of(items: Iterable[InlineItem]) -> str:
    return "".join(map(notation_of, items))


def notation_of(item: InlineItem) -> str:
    if isinstance(item, InlineMark):
        return f'<mark name="{html.escape(item.name)}"/>'
    text = html.escape(item.text, quote=False)
    return f"<run>{item.style.notation}{text}</run>" if item.style.notation else text


def items_of(wording: str, paragraph: _Element, own: Sequence[InlineItem]) -> Iterator[InlineItem]:
    """Read a wording for a paragraph that has these items."""
    styles = {item.style.notation: item.style for item in own if isinstance(item, Text)}
    unused: defaultdict[str, deque[InlineMark]] = defaultdict(deque)
    for item in own:
        if isinstance(item, InlineMark):
            unused[item.name].append(item)
    for found in _ITEM.finditer(wording):
        if found["name"] is None:
            notation = found["style"] or ""
            text = html.unescape(found["text"] or found["styled"])
            yield Text(text, styles.get(notation) or _foreign_style(notation))
        elif marks := unused[html.unescape(found["name"])]:
            yield marks.popleft()
        elif added := new_break(paragraph, found["name"]):
            yield added
    left = {mark for marks in unused.values() for mark in marks}
    yield from (item for item in own if item in left and _is_needed(item))


def _foreign_style(notation: str) -> Style:
    return Style(notation, without_links(parse_xml(notation.encode()))) if notation else Style()


def _is_needed(item: InlineItem) -> bool:
    """Whether other paragraphs rely on it, as they do on a bookmark or on the end of a field."""
    if isinstance(item, Text) or item.container is not None or item.kind is Kind.WORD:
        return False
    return item.name.endswith(("Start", "End", "fldChar", "instrText"))
