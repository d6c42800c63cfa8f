"""Keep a page's links to its own headings, whose ids a site makes from their words.

Sites differ in how they do that, so a heading is given the very id that a link asks for.
"""

import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from markdown_it.token import Token

_LINK = re.compile(r"""(?:\]\(\s*+<?|\]:[ \t]*+<?|\b(?:href|to)=["'])#([^\s"'()<>{}]++)""")
_GIVEN_ID = re.compile(r"""\b(?:id|name)=["']([^"'\n]++)|\{(?::? *+|/\* *+)#([^\s}*]++)""")
_NUMBERED = re.compile(r"(.+)[-_](\d{1,3})")
_HUGO = re.compile(r"\{\{[<%]")


class Anchors:
    """Is told a page's headings in order, and gives each the markup to add to it."""

    def __init__(self, text: str, is_for_hugo: bool) -> None:
        self._is_for_hugo = is_for_hugo
        self._seen: Counter[str] = Counter()
        # By a heading's letters, and how many headings before it have the same.
        self._wanted: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
        given = {name or attribute for name, attribute in _GIVEN_ID.findall(text)}
        for id in sorted(set(map(unquote, _LINK.findall(text))) - given):
            self._wanted[_letters(id), 0].append(id)
            if repeat := _NUMBERED.fullmatch(id):
                self._wanted[_letters(repeat[1]), int(repeat[2])].append(id)

    def for_heading(self, heading: Token) -> str:
        letters = _letters("".join(map(_shown, heading.children or [])))
        ids = self._wanted.get((letters, self._seen[letters]), []) if letters else []
        self._seen[letters] += 1
        # Hugo leaves out HTML, and GitHub would show the braces.
        if self._is_for_hugo and ids and not heading.content.endswith("}"):
            return f" {{#{ids[0]}}}"
        return "".join(f'<a id="{html.escape(id)}"></a>' for id in ids)


def has_shortcodes(tokens: Iterable[Token]) -> bool:
    """Whether Hugo's shortcodes are in use, and not only shown in a sample of code."""
    every = (each for token in tokens for each in token.children or [token])
    return any(token.type in ("kept", "marker") and _HUGO.match(token.content) for token in every)


def _shown(token: Token) -> str:
    is_code = token.type == "kept" and token.content.startswith("`")
    return token.content if is_code or token.type in ("text", "text_special") else ""


def _letters(text: str) -> str:
    """What every site's id has of a heading."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text.casefold())))
