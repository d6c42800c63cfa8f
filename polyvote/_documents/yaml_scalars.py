"""One YAML scalar: where it lies, and how another value is written in its style."""

import json
import re
from dataclasses import dataclass

import yaml

from polyvote._documents.locale_file import Span

_STRING_TAG = "tag:yaml.org,2002:str"
_RESOLVER = yaml.resolver.Resolver()
# An anchor and a tag, which stay where they are.
_PROPERTIES = re.compile(r"(?:[&!]\S*+(?:\s|#.*+)*+)*+")
# What YAML 1.2 or Ruby reads as a number, a truth value or a symbol, though PyYAML does not.
_NO_STRING_ELSEWHERE = re.compile(r"[yYnN]|:\S.*|[-+]?\.?\d[\d,._]*(?:[eE][-+]?\d+)?|0o\d+")
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_LINE_BREAKS = re.compile(r"\n+")
_SYNTAX_IN_BRACKETS = re.compile(r"[][{},:?]")


@dataclass(frozen=True)
class Scalar:
    value: str
    style: str  # a quote, `|`, `>`, or nothing
    source: str
    span: Span
    line: int
    is_text: bool
    has_anchor: bool
    is_in_brackets: bool
    blank_lines: str  # those after a block, which may belong to its value

    def spelled(self, value: str) -> str:
        """The value in this scalar's style if that reads back the same, or else in quotes."""
        if self.style in ("|", ">"):
            return self._as_block(value)
        if self.style == "'" and "\n" not in value:
            quoted = "'" + value.replace("'", "''") + "'"
            if _value_of(quoted) == value:
                return quoted
        return value if not self.style and self._can_be_plain(value) else _double_quoted(value)

    def _can_be_plain(self, value: str) -> bool:
        if self.is_in_brackets and _SYNTAX_IN_BRACKETS.search(value):
            return False
        is_string = _resolves_to_string(value) and not _NO_STRING_ELSEWHERE.fullmatch(value)
        return is_string and _value_of(value) == value

    def _as_block(self, value: str) -> str:
        header, _, body = self.source.partition("\n")
        first_line = next((line for line in body.split("\n") if line.strip()), "")
        indent = first_line[: len(first_line) - len(first_line.lstrip(" "))]
        lines = value.rstrip("\n")
        if self.style == ">":
            lines = _LINE_BREAKS.sub(r"\g<0>\n", lines)
        block = "\n".join([header, *(line and indent + line for line in lines.split("\n"))])
        if _value_of(block + self.blank_lines) == value:
            return block
        _, space, comment = header.partition(" ")
        return _double_quoted(value) + space + comment


def scalar_of(text: str, event: yaml.ScalarEvent, *, is_in_brackets: bool) -> Scalar:
    assert event.start_mark
    assert event.end_mark
    start, end = event.start_mark.index, event.end_mark.index
    if (event.anchor or event.tag) and (properties := _PROPERTIES.match(text, start, end)):
        start = properties.end()
    style = event.style or ""
    source = text[start:end].rstrip(" \n")
    span = Span(start, start + len(source))
    if event.tag is not None:
        is_text = event.tag in ("!", _STRING_TAG) and bool(source)
    else:
        is_text = bool(style) or (_resolves_to_string(event.value) and event.value[:1] != ":")
    return Scalar(
        value=event.value,
        style=style,
        source=source,
        span=span,
        line=event.start_mark.line + 1,
        is_text=is_text,
        has_anchor=bool(event.anchor),
        is_in_brackets=is_in_brackets,
        blank_lines=text[span.end : end],
    )


def _resolves_to_string(plain: str) -> bool:
    tag: str = _RESOLVER.resolve(yaml.ScalarNode, plain, (True, False))  # type: ignore[no-untyped-call]
    return tag == _STRING_TAG


def _value_of(spelled: str) -> str | None:
    """What this reads as after a key, if it is one scalar."""
    try:
        events = list(yaml.parse(f"key: {spelled}", yaml.CBaseLoader))
    except yaml.YAMLError:
        return None
    nodes = [event for event in events if isinstance(event, yaml.NodeEvent)]
    is_one_scalar = len(nodes) == 3  # the mapping, its key and the value
    return nodes[-1].value if is_one_scalar and isinstance(nodes[-1], yaml.ScalarEvent) else None


def _double_quoted(value: str) -> str:
    quoted = json.dumps(value, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)
