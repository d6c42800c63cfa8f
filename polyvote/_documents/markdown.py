"""Markdown. Each translated stretch is put in its source's place, and the rest keeps its bytes."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from markdown_it.token import Token
from markdown_it.utils import EnvType

from polyvote._documents.document import Document, Message, units_of
from polyvote._documents.markdown_inline import inline_passage, written_inline
from polyvote._documents.markdown_syntax import markdown_parser
from polyvote_schemas import limits
from polyvote_text.html.reader import HtmlReader, escape_html, with_menus_apart
from polyvote_text.markup.errors import TooDeepError
from polyvote_text.markup.passage import Passage

_FRONT_MATTER = re.compile(r"\A\n*(---|\+\+\+) *\n(?=\S)(?:.*\n)*?(?:\1|\.\.\.) *$", re.MULTILINE)


class _Stretch(NamedTuple):
    """The content of a block, and where in the text it stands."""

    start: int
    end: int
    margin: str  # what starts each line after the first, such as `> `
    parent: str  # the type of the block that holds it
    passage: Passage


def read_markdown(text: str) -> Document:
    env: EnvType = {}
    body = _FRONT_MATTER.sub(lambda matter: "\n" * matter[0].count("\n"), text)
    try:
        tokens = markdown_parser().parse(body, env)
    except RecursionError as error:
        raise TooDeepError from error
    if any(token.level >= limits.DOCUMENT_DEPTH for token in tokens):
        raise TooDeepError
    stretches = list(_stretches(text, tokens))
    messages = [_message(text, stretch) for stretch in stretches]

    def written() -> str:
        chunks: list[str] = []
        end = 0
        for stretch, message in zip(stretches, messages, strict=True):
            is_translated = any(unit.is_translated for unit in stretch.passage.units)
            if is_translated or message.kept is not None:
                chunks.append(text[end : stretch.start])
                kept = message.kept and message.kept.replace("\n", "\n" + stretch.margin)
                chunks.append(_written(stretch, env) if kept is None else kept)
                end = stretch.end
        return "".join(chunks) + text[end:]

    return Document(units_of(stretch.passage for stretch in stretches), written, messages)


def _message(text: str, stretch: _Stretch) -> Message:
    """The block's content without its margin, so that it can be kept at another depth."""
    source = text[stretch.start : stretch.end].replace("\n" + stretch.margin, "\n")
    units = stretch.passage.units
    line = units[0].line if units else 0
    return Message(source, source, units, line, context=stretch.parent.removesuffix("_open"))


def _stretches(text: str, tokens: list[Token]) -> Iterator[_Stretch]:
    """Find each block's content in the text. The parser tells only which lines it is on."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    html = HtmlReader()
    end = 0
    for previous, token in pairwise([Token("start", "", 0), *tokens]):
        if token.type not in ("inline", "html_block") or not token.map or not token.content:
            continue
        first, content = token.map[0], token.content.strip(" \t\n")
        rows = [row.strip(" \t") for row in content.split("\n")]
        if _is_cell(previous.type):
            rows = [rows[0].replace("|", "\\|")]
            start = text.index(rows[0], max(end, starts[first]))
            end, margin = start + len(rows[0]), ""
        else:
            last = first + len(rows) - 1
            start = starts[first] + lines[first].rindex(rows[0])
            end = starts[last] + lines[last].rindex(rows[-1]) + len(rows[-1])
            indent = len(token.content) - len(token.content.lstrip(" \t"))
            margin = _margin(lines[first], max(start - starts[first] - indent, 0))
        if token.type == "html_block":
            passage = Passage(with_menus_apart(html.pieces(content, first + 1)), escape_html)
            yield _Stretch(start, end, margin, token.type, passage)
        else:
            # What a paragraph leaves open, such as the `<T>` of a careless `List<T>`, ends with it.
            passage = inline_passage(token.children or [], first + 1, html.branch())
            yield _Stretch(start, end, margin, previous.type, passage)


def _is_cell(parent: str) -> bool:
    return parent in ("th_open", "td_open")


def _margin(first_line: str, column: int) -> str:
    """What continues a block that starts at this column: its quote marks, and spaces."""
    return re.sub(r"[^>\t]", " ", first_line[:column])


def _written(stretch: _Stretch, env: EnvType) -> str:
    if stretch.parent == "html_block":
        content = stretch.passage.written()
    else:
        content = written_inline(stretch.passage, env)
    if _is_cell(stretch.parent):
        return content.replace("|", "\\|")
    return content.replace("\n", "\n" + stretch.margin)
