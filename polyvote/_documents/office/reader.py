"""Find the paragraphs of a Word or PowerPoint file, and pack it again with their translations."""

import re
from collections.abc import Iterator
from itertools import count

from lxml import etree
from lxml.etree import _Element

from polyvote._documents.document import Document
from polyvote._documents.office.package import Package
from polyvote._documents.office.paragraph import Paragraph
from polyvote_schemas.errors import UsageError

# The parts that hold text, by the end of their content type, in the order of reading.
_KINDS = (
    *("main", "slide", "footnotes", "endnotes", "notesSlide", "header", "footer", "comments"),
    *("chart", "diagramData", "diagramDrawing", "slideLayout", "slideMaster"),
)
_MAIN = re.compile(r".*(?:word|presentationml|powerpoint).*\.main\+xml")
_PATTERNS = ("slideLayout", "slideMaster")


def read_office(content: bytes, target: str) -> Document:
    package = Package(content)
    numbers = count(1)
    parts: dict[str, tuple[_Element, list[Paragraph]]] = {}
    for name, kind in _parts_with_text(package):
        root, addresses = package.parsed(name), package.addresses(name)
        read = (Paragraph(each, addresses, next(numbers), kind) for each in _paragraphs(root, kind))
        parts[name] = root, [paragraph for paragraph in read if paragraph.has_text]

    def written() -> bytes:
        replaced = {}
        for name, (root, paragraphs) in parts.items():
            if sum(paragraph.write(target) for paragraph in paragraphs):
                replaced[name] = etree.tostring(
                    root.getroottree(), encoding="UTF-8", xml_declaration=True, standalone=True
                )
        return package.written(replaced)

    messages = [paragraph.message for _, paragraphs in parts.values() for paragraph in paragraphs]
    return Document([unit for message in messages for unit in message.units], written, messages)


def _parts_with_text(package: Package) -> list[tuple[str, str]]:
    """Each one's name and kind. Slide 2 comes before slide 10."""
    types = package.content_types()
    if not any(map(_MAIN.fullmatch, types.values())):
        raise UsageError("not a Word or PowerPoint file: it holds no document and no slides")
    kinds = {name: type.removesuffix("+xml").rpartition(".")[2] for name, type in types.items()}
    names = [name for name, kind in kinds.items() if kind in _KINDS]
    names.sort(key=lambda name: (_KINDS.index(kinds[name]), len(name), name))
    return [(name, kinds[name]) for name in names]


def _paragraphs(root: _Element, kind: str) -> Iterator[_Element]:
    for paragraph in root.iter("{*}p"):
        has_text = next(paragraph.iter("{*}t"), None) is not None
        if has_text and not (kind in _PATTERNS and _is_prompt(paragraph)):
            yield paragraph


def _is_prompt(paragraph: _Element) -> bool:
    """Whether it is a layout's "Click to add a title", which no slide shows."""
    return any(shape.find(".//{*}ph") is not None for shape in paragraph.iterancestors("{*}sp"))
