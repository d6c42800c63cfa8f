"""The text of one Android string, read and written as the resource compiler, aapt2, reads it.

Under XML's escapes lie Android's own. Double quotes are not shown, and keep the spaces between
them as they are; elsewhere a run of spaces is one. A tag of styling ends a quotation.
"""

import html
import itertools
import re
from collections.abc import Iterable, Iterator

from polyvote._documents.locale_file import refuse_half_characters
from polyvote._documents.strings import StringPassage, string_pieces
from polyvote._documents.xml_spans import Characters, Element, Verbatim
from polyvote_text.markup.pieces import Kind, Part, Piece

_SPACE = " \t\n\r"
# HTML that is written as text, for the program to parse.
_HTML_TAG = re.compile(r"(</?[A-Za-z]\w*+(?:\s++[\w-]++\s*+=[^<>]*+)?/?>)")
_TOKEN = re.compile(rf'\\u[0-9A-Fa-f]{{4}}|\\.?|"|[{_SPACE}]+|[^\\"{_SPACE}]+', re.DOTALL)
_MEANING = {"\\n": "\n", "\\t": "\t"}
_ESCAPE = {"\n": "\\n", "\t": "\\t", "\\": "\\\\", '"': '\\"', "'": "\\'"}
_NEEDS_ESCAPE = re.compile(r"""[\\"'\x00-\x1f\ufffe\uffff]|(?<= ) """)
_REFERENCE = re.compile(r"@(?:null|empty)|@[*+]?[\w.:]+/[\w.]+|\?[\w.:/]+")


class AndroidText(StringPassage):
    """A string's passage, which is written as the content of its element."""

    def __init__(self, text: str, element: Element, target: str) -> None:
        self._text = text
        self._line = element.line
        self._markup: set[Piece] = set()
        self._html_tags: dict[str, str] = {}  # as the source spells them, by how they read
        self._is_quoted = False
        source = text[slice(*element.inside)]
        self._space_before = source[: len(source) - len(source.lstrip(_SPACE))]
        self._space_after = source[len(source.rstrip(_SPACE)) :]
        self._is_cdata = any(isinstance(n, Characters) and n.is_cdata for n in element.content)
        is_reference = _REFERENCE.fullmatch(source.strip(_SPACE))
        pieces = [] if is_reference else self._pieces(element, is_outermost=True)
        super().__init__(pieces, source, target)

    def written(self) -> str:
        runs = [list(run) for _, run in itertools.groupby(self.parts(), self._is_markup)]
        spelled = [self._spelled(run, run is runs[0], run is runs[-1]) for run in runs]
        return self._space_before + "".join(spelled) + self._space_after

    def _pieces(self, element: Element, *, is_outermost: bool = False) -> Iterator[Piece]:
        nodes = list(_with_text_joined(element.content))
        for place, node in enumerate(nodes):
            if isinstance(node, str):
                source = node
                if is_outermost and place == 0:
                    source = source.lstrip(_SPACE)
                if is_outermost and place == len(nodes) - 1:
                    source = source.rstrip(_SPACE)
                yield from string_pieces(self._unescaped(source), self._line)
            elif isinstance(node, Verbatim):
                is_entity = node.source.startswith("&")
                yield self._markup_piece(Kind.WORD if is_entity else Kind.ASIDE, node.source)
            elif ":" in node.name or not node.content:
                # <xliff:g> marks what is not to be translated.
                yield self._markup_piece(Kind.WORD, self._text[slice(*node.span)])
            else:
                opening = self._text[node.span.start : node.inside.start]
                closing = self._text[node.inside.end : node.span.end]
                self._is_quoted = False
                yield self._markup_piece(Kind.OPENING, opening, node.name)
                yield from self._pieces(node)
                self._is_quoted = False
                yield self._markup_piece(Kind.CLOSING, closing, node.name)

    def _markup_piece(self, kind: Kind, source: str, name: str = "") -> Piece:
        piece = Piece(kind, source, name=name)
        self._markup.add(piece)
        return piece

    def _is_markup(self, part: Part) -> bool:
        return part in self._markup

    def _unescaped(self, source: str) -> str:
        read: list[str] = []
        for place, chunk in enumerate(_HTML_TAG.split(source)):
            read.append("".join(map(self._meaning, _TOKEN.findall(chunk))))
            is_html_tag = place % 2 == 1
            if is_html_tag:
                self._html_tags[read[-1]] = chunk
        # An emoji may be two \u escapes.
        text = "".join(read).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        refuse_half_characters(text, self._line)
        return text

    def _meaning(self, token: str) -> str:
        if token == '"':
            self._is_quoted = not self._is_quoted
            return ""
        if token.startswith("\\"):
            is_code = len(token) == len("\\u0000")
            return chr(int(token[2:], 16)) if is_code else _MEANING.get(token, token[1:])
        return " " if token[0] in _SPACE and not self._is_quoted else token

    def _spelled(self, run: list[Part], is_first: bool, is_last: bool) -> str:
        text = "".join(part if isinstance(part, str) else part.source for part in run)
        if self._is_markup(run[0]):
            return text
        chunks = _HTML_TAG.split(text)
        escaped = "".join(self._html_tags.get(chunk) or _escaped(chunk) for chunk in chunks)
        if is_first and escaped.startswith(("@", "?", " ")):
            escaped = _escape_of(escaped[0]) + escaped[1:]
        if is_last and escaped.endswith(" "):
            escaped = escaped[:-1] + _escape_of(" ")
        if self._is_cdata and "]]>" not in escaped:
            return f"<![CDATA[{escaped}]]>"
        return html.escape(escaped, quote=False)


def _with_text_joined(
    content: Iterable[Element | Characters | Verbatim],
) -> Iterator[Element | str | Verbatim]:
    text: list[str] = []
    for node in content:
        if isinstance(node, Characters):
            text.append(node.text)
            continue
        if text:
            yield "".join(text)
            text = []
        yield node
    if text:
        yield "".join(text)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: _escape_of(found[0]), text)


def _escape_of(character: str) -> str:
    if character in "@?":
        return f"\\{character}"
    return _ESCAPE.get(character) or f"\\u{ord(character):04x}"
