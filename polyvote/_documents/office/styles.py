"""How a run of text looks, apart from what an editor notes on it as one types."""

import copy
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from lxml import etree
from lxml.etree import _Element

from polyvote._documents.xml_reading import local_name, sibling_tag

# Word has these as elements, and PowerPoint as attributes.
_EDITORS_NOTES = {"lang", "altLang", "noProof", "dirty", "err", "smtClean", "smtId", "hint"}
_AFTER_LANGUAGE = {"eastAsianLayout", "specVanish", "oMath", "rPrChange"}
_LINK_ID = re.compile(r"\{[^}]*/relationships\}")


@dataclass(frozen=True)
class Style:
    """Two styles are equal if they look alike, even in two files."""

    notation: str = ""
    properties: _Element | None = field(default=None, compare=False)

    @classmethod
    def of(cls, properties: _Element | None, addresses: Mapping[str, str]) -> "Style":
        if properties is None:
            return cls()
        visible = _without_notes(properties)
        for element in visible.iter("*"):
            for name, value in element.items():
                if _LINK_ID.match(str(name)):
                    element.set(name, addresses.get(str(value), ""))
        if not len(visible) and not visible.attrib:
            return cls("", properties)
        return cls(etree.tostring(visible, method="c14n", exclusive=True).decode(), properties)

    @property
    def size(self) -> int:
        """How many things it sets."""
        return self.notation.count("</") + self.notation.count('="')

    def for_language(self, paragraph: _Element, language: str) -> _Element:
        """A new run's properties. They name its language, so that spelling is checked in it."""
        if self.properties is None:
            properties = paragraph.makeelement(sibling_tag(paragraph, "rPr"))
        else:
            properties = _without_notes(self.properties)
        if not is_word(paragraph):
            properties.set("lang", language)
            return properties
        named = properties.makeelement(sibling_tag(paragraph, "lang"))
        named.set(sibling_tag(paragraph, "val"), language)
        # Word refuses a file whose properties are out of order.
        earlier = [
            child
            for child in properties
            if local_name(child) not in _AFTER_LANGUAGE and child.prefix == properties.prefix
        ]
        properties.insert(len(earlier), named)
        return properties


def is_word(element: _Element) -> bool:
    """Whether it is Word's own. Slides, charts and diagrams have their text in DrawingML."""
    return "wordprocessingml" in str(element.tag)


def without_links(properties: _Element) -> _Element:
    """Properties from another file, whose links' ids mean nothing in this one."""
    for child in list(properties):
        if any(_LINK_ID.match(str(name)) for each in child.iter("*") for name in each.attrib):
            properties.remove(child)
    return properties


def _without_notes(properties: _Element) -> _Element:
    bare = copy.deepcopy(properties)
    bare.text = bare.tail = None
    for element in (bare, *bare):
        for name in map(str, element.keys()):
            if name.rpartition("}")[2] in _EDITORS_NOTES:
                del element.attrib[name]
    for child in list(bare):
        child.tail = None
        is_emptied = local_name(child) == "rFonts" and not child.attrib
        if is_emptied or local_name(child) in _EDITORS_NOTES:
            bare.remove(child)
    return bare
