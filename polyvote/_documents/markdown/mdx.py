"""The rules by which MDX differs: it has imports and JSX, and no indented code or HTML blocks."""

import re

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from polyvote._documents.markdown.blocks import line_after, push_html, push_text, start_of
from polyvote._documents.markdown.jsx import end_of_expression, end_of_jsx
from polyvote_text.markup.blocks import BLOCKS

# In a .md file, only what no sentence looks like is taken for a module's code.
SURE_MODULE = re.compile(
    r"""import\s++(?:(?:[\w$]++,?\s*+)?(?:\{[^{}]*+\}\s*+|\*\s++as\s++\w++\s++)?from\s*+)?["']
    |export\s++(?:(?:const|let|var)\s++[\w$]++\s*+=|(?:default\s++)?function\b[\s\w$]*+\()""",
    re.VERBOSE,
)
_MODULE = re.compile(r"(?:import|export) ")
_BRACE_OR_BLANK_LINE = re.compile(r"\{|\n[ \t]*+(?:\n(?![ \t\n)\]])|\Z)|\Z")
_UNDERLINE = re.compile(r"(?:=++|-++)[ \t]*+$", re.MULTILINE)
_SPACES = re.compile(r"[ \t]*+")
_ONE_ELEMENT = re.compile(r"<(?P<name>[\w.]++).*</(?P=name)>[ \t]*+$", re.MULTILINE)


def module(state: StateBlock, line: int, _end_line: int, _silent: bool) -> bool:
    """Imports and exports, up to a blank line that is outside their code."""
    position = start_of(state, line)
    if state.level > 0 or state.sCount[line] > 0 or not _MODULE.match(state.src, position):
        return False
    while (found := _BRACE_OR_BLANK_LINE.search(state.src, position)) and found[0] == "{":
        position = end_of_expression(state.src, found.start())
    assert found is not None
    state.line = line_after(state, line, found.start())
    return True


def flow(state: StateBlock, line: int, _end_line: int, silent: bool) -> bool:
    """Lines of nothing but tags and expressions, or one line that is a whole element."""
    start = position = start_of(state, line)
    while end := end_of_jsx(state.src, position):
        spaces = _SPACES.match(state.src, end)
        assert spaces is not None
        position = spaces.end()
    is_only_jsx = position > start and state.src[position : position + 1] in ("\n", "")
    element = None if is_only_jsx else _ONE_ELEMENT.match(state.src, start)
    if element and (element["name"][0].isupper() or element["name"] in BLOCKS):
        if not silent:
            push_text(state, "element", line, element.span())
            state.line = line + 1
        return True
    if is_only_jsx and not silent:
        state.line = line_after(state, line, position)
        push_html(state, line, state.line)
    return is_only_jsx


def paragraph(state: StateBlock, line: int, end_line: int, _silent: bool) -> bool:
    """A paragraph or an underlined heading, which a block ends however far it is indented."""
    outer_type, state.parentType = state.parentType, "paragraph"
    interrupters = state.md.block.ruler.getRules("paragraph")
    following, underline = line + 1, None
    while following < end_line and not state.isEmpty(following):
        underline = _UNDERLINE.match(state.src, start_of(state, following))
        if underline or any(rule(state, following, end_line, True) for rule in interrupters):
            break
        following += 1
    state.line, state.parentType = following + bool(underline), outer_type
    type = "heading" if underline else "paragraph"
    state.push(f"{type}_open", "", 1)
    token = state.push("inline", "", 0)
    token.content = state.getLines(line, following, state.blkIndent, False).strip(" \t\n")
    token.map, token.children = [line, following], []
    state.push(f"{type}_close", "", -1)
    return True


def inline_jsx(state: StateInline, silent: bool) -> bool:
    end = end_of_jsx(state.src, state.pos)
    if end is None or end > state.posMax:
        return False
    if not silent:
        state.push("jsx", "", 0).content = state.src[state.pos : end]
    state.pos = end
    return True
