"""Block rules for what documentation sites add to Markdown.

Each marker keeps its lines. Its title, and the body that is indented under it, are read as text.
"""

import re

from markdown_it.rules_block import StateBlock

from polyvote._documents.markdown.shortcodes import SHORTCODE, end_of_code

_VALUE = r"""(?:"[^"\n]*+"|'[^'\n]*+'|[^\s{}"']++)"""
_ATTRIBUTE = rf"(?:[#.][\w:-]++|[\w-]++={_VALUE})"
ATTRIBUTES = rf"\{{(?:[#:.][^{{}}]*+|(?: *+{_ATTRIBUTE})++(?: ++[\w-]++)*+ *+)\}}"
_END = r"[ \t]*+$"
# MkDocs' admonitions and tabs.
_CONTAINER = re.compile(
    rf"""(?:(?:!!!|\?\?\?\+?)[ ]?(?=[\w"])[\w -]*+|===[!+]{{0,2}}[ ]++(?="))
    (?:"(?P<title>.*)")?{_END}""",
    re.VERBOSE | re.MULTILINE,
)
_DEFINITION = re.compile(r":(?:[ ]{1,3}|\t)(?=\S)")
_MARKERS = [
    re.compile(marker + _END, re.MULTILINE)
    for marker in (
        # mkdocstrings names an object, and may give options under it.
        r"::: ++\w++(?:\.\w++)++ *+(?:\n[ \t]++\S.*+)*+",
        # The admonitions of Docusaurus and VitePress, and PyMdown's blocks.
        r":{3,}+ *+[\w-]++(?:\[(?P<title>.*)\](?:\{.*\})?)",
        r":{3,}+ *+[\w-]++ ++(?P<title>[^\s{].*+)",
        r":{3,}+.*+",
        r"/{3,}+ *+(?!html)[\w-]++ *+\| *+(?P<title>.*+)",
        r"/{3,}+(?: *+[\w-]++(?: *+\|.*+)?)?",
        # Snippets and includes.
        r"(?:-++8<-++ *+\n(?:.++\n){1,200}?[ \t]*+-++8<-++|;?-++8<-++.*+|\{!.*!\})",
        r"(?:\[TOC\]|\[\[_TOC_\]\]|\[\[toc\]\])",
        r"\*\[[^\]\n]++\] ?:.*+",  # An abbreviation.
        rf"(?:(?>{SHORTCODE}) *+)++",
        ATTRIBUTES,
    )
]
_CALLOUT = re.compile(r"\[![\w-]++\][+-]?[ \t]*+(?P<title>.*+)")
# Python-Markdown reads what follows such a tag as Markdown.
_MARKDOWN_TAG = re.compile(
    rf"""<\w++\s(?:[^<>\n]*\s)?markdown(?:=["']?\w++["']?)?(?:\s[^<>\n]*+)?>{_END}""", re.MULTILINE
)
_REST_OF_LINE = re.compile(_END, re.MULTILINE)
_FIRST_CHARACTERS = ":/-;{[*<"
_BODY_INDENT = 4


def start_of(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def line_after(state: StateBlock, line: int, position: int) -> int:
    """The line after that of a position, which is on `line` or later."""
    return line + state.src.count("\n", start_of(state, line), position) + 1


def push_text(state: StateBlock, type: str, line: int, span: tuple[int, int]) -> None:
    """Add a stretch of one line that is to be translated."""
    start, end = span
    if content := state.src[start:end].strip():
        state.push(type, "", 0)
        token = state.push("inline", "", 0)
        token.content, token.map, token.children = content, [line, line + 1], []
        token.meta["start"] = state.src.index(content, start)


def push_html(state: StateBlock, line: int, following: int) -> None:
    token = state.push("html_block", "", 0)
    token.content = state.getLines(line, following, state.blkIndent, True)
    token.map = [line, following]


def marker(state: StateBlock, line: int, _end_line: int, silent: bool) -> bool:
    """Lines that are kept, but for a title."""
    start = start_of(state, line)
    if state.is_code_block(line) or state.src[start : start + 1] not in _FIRST_CHARACTERS:
        return False
    end = end_of_code(state.src, start, state.env)
    found = _REST_OF_LINE.match(state.src, end) if end else _marker_at(state, start)
    if not found:
        return False
    if not silent:
        state.line = line_after(state, line, found.end())
        state.push("marker", "", 0).content = state.src[start : found.end()]
        if found.re is _MARKDOWN_TAG:
            push_html(state, line, state.line)
        elif found.groupdict().get("title"):
            push_text(state, "title", line, found.span("title"))
    return True


def _marker_at(state: StateBlock, start: int) -> re.Match[str] | None:
    starts_a_quotation = bool(state.tokens) and state.tokens[-1].type == "blockquote_open"
    patterns = [*_MARKERS, _MARKDOWN_TAG, *([_CALLOUT] if starts_a_quotation else [])]
    return next(filter(None, (pattern.match(state.src, start) for pattern in patterns)), None)


def container(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """An admonition or a tab, whose indented body is no code."""
    found = _CONTAINER.match(state.src, start_of(state, line))
    if not found or state.is_code_block(line):
        return False
    if not silent:
        if found["title"]:
            push_text(state, "title", line, found.span("title"))
        state.line = line + 1
        _read_body(state, line + 1, end_line, state.sCount[line] + _BODY_INDENT)
    return True


def definition(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """What follows the colon of a definition list. Each line above it is a term."""
    found = _DEFINITION.match(state.src, start_of(state, line))
    if not found or state.is_code_block(line):
        return False
    if silent:
        return True
    if state.tokens and state.tokens[-1].type == "paragraph_close":
        state.tokens[-2].meta["has_terms"] = not state.isEmpty(line - 1)
    # As a list item does, make the line start after its marker.
    shift, column = state.tShift[line], state.sCount[line]
    state.tShift[line] += len(found[0])
    state.sCount[line] += len(found[0].expandtabs(_BODY_INDENT))
    _read_body(state, line, end_line, state.sCount[line])
    state.tShift[line], state.sCount[line] = shift, column
    return True


def _read_body(state: StateBlock, line: int, end_line: int, indent: int) -> None:
    outer_indent, state.blkIndent = state.blkIndent, indent
    state.push("body_open", "div", 1)
    state.md.block.tokenize(state, line, end_line)
    state.push("body_close", "div", -1)
    state.blkIndent = outer_indent
