"""What the readers of XLIFF and TMX share: safe parser settings, and XML's own names."""

from typing import Any

from lxml import etree
from lxml.etree import _Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def parser_settings(*, expand_own_entities: bool) -> dict[str, Any]:
    """Options for lxml's parsers, with which a file cannot make them read anything else.

    Entities that the file itself defines are either expanded, or kept to be written back.
    """
    return {
        "load_dtd": False,
        "no_network": True,
        "resolve_entities": "internal" if expand_own_entities else False,
        "strip_cdata": False,
    }


def local_name(element: _Element) -> str:
    """An element's name without its namespace. That of a comment or an entity is empty."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def cause_of(error: etree.XMLSyntaxError) -> str:
    """The parser's complaint, on one line."""
    return str(error.args[0]).replace("\n", "")
