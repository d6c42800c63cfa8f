"""Links that a site resolves later: by a template, or by a reference that the page lacks."""

import re
from types import SimpleNamespace

from markdown_it import helpers, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline

_TEMPLATE = r"\{\{[^{}\n]{0,500}+\}\}|\{%[^{}\n]{0,500}+\}"
_TEMPLATED_ADDRESS = re.compile(rf"(?:[^\s(){{]{{0,500}}+(?:{_TEMPLATE}))++[^\s()]*+")
# Not the a[i][j] of careless prose.
_REFERENCE = re.compile(
    r"(?<![\w\]\)])\[(?P<label>[^\[\]]{1,500}+)\]\[(?P<name>[^\[\]]{0,500}+)\](?![\[(])"
)


def _destination(text: str, start: int, end: int) -> object:
    if found := _TEMPLATED_ADDRESS.match(text, start, end):
        return SimpleNamespace(ok=True, pos=found.end(), str=found[0])
    return helpers.parseLinkDestination(text, start, end)


# The parser's own helpers, but for that one.
HELPERS = SimpleNamespace(
    parseLinkDestination=_destination,
    parseLinkLabel=helpers.parseLinkLabel,
    parseLinkTitle=helpers.parseLinkTitle,
)


def link(state: StateInline, silent: bool) -> bool:
    if rules_inline.link(state, silent):
        return True
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    if not found or found["label"].startswith("^"):
        return False
    name = normalizeReference(found["name"] or found["label"])
    defined = state.env.get("references", {})
    state.env["references"] = {name: {"href": "", "title": ""}}
    is_link = rules_inline.link(state, silent)
    state.env["references"] = defined
    return is_link
