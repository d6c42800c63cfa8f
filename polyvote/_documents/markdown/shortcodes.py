"""The tags of Hugo, Liquid and Jinja, some of which enclose code."""

import re

from markdown_it.utils import EnvType

SHORTCODE = r"(?:\{\{[<%](?:(?!\{\{)[\s\S]){0,2000}?[>%]\}\}|\{%(?:(?!\{%)[\s\S]){0,2000}?%\})"
_OPENING = re.compile(rf"(?=\{{(?:\{{[<%]|%)-?\s*(?P<name>[\w-]+)){SHORTCODE}")
_NAME_OF_CODE = re.compile(
    r"highlight|code|mermaid|plantuml|goat|tex$|math|terminal|console|shell|snippet|comment", re.I
)
_NAMES_A_LANGUAGE = re.compile(r"\s(?:lang|language|codelang)\s*=")


def end_of_code(text: str, start: int, env: EnvType) -> int | None:
    """Where a pair of shortcodes around code ends, if one starts here."""
    opening = _OPENING.match(text, start)
    if not opening or opening[0].endswith(("/>}}", "/%}}")):
        return None
    name = opening["name"]
    if not (_NAME_OF_CODE.search(name) or _NAMES_A_LANGUAGE.search(opening[0])):
        return None
    # So that a page of tags that are never closed is searched once.
    unclosed = env.setdefault("unclosed_shortcodes", set())
    if (name, text) in unclosed:
        return None
    closing = re.compile(rf"\{{\{{[<%]\s*/\s*{name}\s*[>%]\}}\}}|\{{%-?\s*end{name}\s*-?%\}}")
    if found := closing.search(text, opening.end()):
        return found.end()
    unclosed.add((name, text))
    return None
