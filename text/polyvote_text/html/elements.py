"""Which HTML elements are open, and what that means for the text inside them."""

from typing import NamedTuple

from polyvote_schemas import limits
from polyvote_text.html.tokens import Token
from polyvote_text.markup.pieces import TooDeepError


def _names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


VOID = _names("area base br col embed hr img input link meta param source track wbr")
_ENDS_PARAGRAPH = _names(
    "address article aside blockquote center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section "
    "summary table ul"
)
# Any other element, a custom one included, is inline, as it is in a browser.
BLOCK = _ENDS_PARAGRAPH | _names(
    "audio base body br button canvas caption col colgroup head html iframe legend link meta "
    "noscript object optgroup option select tbody td template textarea tfoot th thead title tr "
    "video"
)
_NOT_PROSE = _names("code iframe kbd math pre samp script style svg textarea tt var xmp")
# The elements whose end tag may be left out, and the start tags that then end them.
_ROW_ENDS = _names("tbody tfoot thead tr")
_ENDED_BY = {
    "p": _ENDS_PARAGRAPH | _ROW_ENDS | {"td", "th"},
    "li": {"li"},
    "head": {"body"},
    "option": {"option", "optgroup"},
    "optgroup": {"optgroup"},
    "tr": _ROW_ENDS,
    **dict.fromkeys(["caption", "colgroup", "td", "th"], _ROW_ENDS | {"td", "th"}),
    **dict.fromkeys(["tbody", "thead"], _ROW_ENDS - {"tr"}),
    **dict.fromkeys(["dd", "dt"], _names("dd dt")),
}


class _Element(NamedTuple):
    name: str
    is_code: bool
    is_excluded: bool


class OpenElements:
    def __init__(self) -> None:
        self._stack = [_Element("", is_code=False, is_excluded=False)]

    @property
    def is_kept(self) -> bool:
        """Whether text at this point stays as it is."""
        return self._stack[-1].is_code or self._stack[-1].is_excluded

    @property
    def is_hidden(self) -> bool:
        return self._stack[-1].name in ("script", "style")

    @property
    def is_raised_or_lowered(self) -> bool:
        return any(element.name in ("sub", "sup") for element in self._stack[-2:])

    def copy(self) -> "OpenElements":
        other = OpenElements()
        other._stack = self._stack.copy()
        return other

    def start(self, tag: Token) -> None:
        self._end_implied(tag.name)
        parent = self._stack[-1]
        is_excluded = {"no": True, "yes": False, "": False}.get(
            tag.attributes.get("translate", "inherit").lower(), parent.is_excluded
        )
        is_excluded |= "notranslate" in tag.attributes.get("class", "").split()
        self._stack.append(
            _Element(tag.name, parent.is_code or tag.name in _NOT_PROSE, is_excluded)
        )
        if len(self._stack) > limits.DOCUMENT_DEPTH + 1:
            raise TooDeepError

    def end(self, name: str) -> None:
        for depth in range(len(self._stack) - 1, 0, -1):
            if self._stack[depth].name == name:
                del self._stack[depth:]
                return

    def _end_implied(self, starting: str) -> None:
        if starting not in BLOCK:
            return
        for depth in range(len(self._stack) - 1, 0, -1):
            name = self._stack[depth].name
            if starting in _ENDED_BY.get(name, ()):
                del self._stack[depth:]
            elif name in BLOCK:
                return
