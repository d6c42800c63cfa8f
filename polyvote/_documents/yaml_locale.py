"""YAML locale files. Only strings, plural forms and the language's key change."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml
from babel import localedata

from polyvote._documents.document import Document
from polyvote._documents.locale_file import LocaleFile, LocaleString, Member, Span, plural_by_names
from polyvote._documents.yaml_scalars import Scalar, scalar_of
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import canonical, is_tag, primary_language
from polyvote_text.markup.errors import TooDeepError
from polyvote_text.plurals import FORMS

# Rails keeps settings among its messages.
_RAILS_SETTING = re.compile(r"date\.order\.\d+|number\.(?:\w+\.)*round_mode|i18n\..*")
# CLDR has languages of these names, but as a file's only key they are likelier words.
_WORDS = {"cad", "lag", "mic", "ses", "sid", "sms"}


class _Collection(NamedTuple):
    """A mapping, whose keys and values alternate in `nodes`, or a sequence."""

    nodes: list["_Node"]
    is_mapping: bool
    is_flow: bool
    is_tagged: bool

    def members(self) -> list[tuple["_Node", "_Node"]]:
        return list(zip(self.nodes[::2], self.nodes[1::2], strict=True)) if self.is_mapping else []


# None is an alias, whose string is translated where it has its anchor.
_Node = Scalar | _Collection | None


def read_yaml(text: str, target: str) -> Document:
    file = LocaleFile(text, target)
    for root in _parse(text):
        if under_language := _language_key(root, target):
            key, root = under_language
            file.replace(key.span, key.spelled(target))
        _read(file, root, [])
    return file.document()


def outermost_strings(text: str) -> list[LocaleString] | None:
    """The strings that are a mapping's own values, or None if the text is no mapping."""
    root = next(iter(_parse(text)), None)
    if not isinstance(root, _Collection) or not root.is_mapping:
        return None
    return [
        LocaleString(name.value, value.value, value.line, value.span, value.spelled)
        for name, value in root.members()
        if isinstance(name, Scalar) and isinstance(value, Scalar) and value.is_text
    ]


def _parse(text: str) -> list[_Node]:
    """The file's documents. Nothing is constructed from a tag, and no alias is expanded."""
    try:
        return list(_nodes(text, yaml.parse(text, yaml.CBaseLoader), depth=0))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise UsageError(f"not YAML: {line}{error.problem}") from error
    except yaml.YAMLError as error:
        raise UsageError(f"not YAML: {str(error).splitlines()[0]}") from error


def _nodes(
    text: str, events: Iterator[yaml.Event], depth: int, is_flow: bool = False
) -> Iterator[_Node]:
    """The nodes up to the end of the collection that the events are in."""
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            return
        if isinstance(event, yaml.ScalarEvent):
            yield scalar_of(text, event, is_in_brackets=is_flow)
        elif isinstance(event, yaml.AliasEvent):
            yield None
        elif isinstance(event, yaml.CollectionStartEvent):
            if depth == limits.DOCUMENT_DEPTH:
                raise TooDeepError
            nodes = list(_nodes(text, events, depth + 1, bool(event.flow_style)))
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            yield _Collection(nodes, is_mapping, bool(event.flow_style), event.tag is not None)


def _language_key(root: _Node, target: str) -> tuple[Scalar, _Node] | None:
    """The key that Rails puts all of a file's messages under, and those messages."""
    members = root.members() if isinstance(root, _Collection) else []
    languages = [
        (key, value)
        for key, value in members
        if isinstance(key, Scalar) and _is_language(key.value, target)
        if isinstance(value, _Collection) and value.is_mapping
    ]
    if not members or len(languages) < len(members):
        return None
    if len({key.value for key, _ in languages}) > 1:
        named = ", ".join(key.value for key, _ in languages[:5])
        raise UsageError(f"it holds several languages ({named}); give each a file of its own")
    return languages[0]


def _is_language(key: str, target: str) -> bool:
    language = primary_language(canonical(key))
    if language == primary_language(target):
        return is_tag(key)
    return is_tag(key) and language not in _WORDS and localedata.exists(language)


def _read(file: LocaleFile, node: _Node, path: list[str]) -> None:
    if isinstance(node, Scalar):
        key = ".".join(path)
        if node.is_text and not _RAILS_SETTING.fullmatch(key):
            file.add(LocaleString(key, node.value, node.line, node.span, node.spelled))
    elif node is None or node.is_tagged:
        return
    elif not node.is_mapping:
        for index, item in enumerate(node.nodes):
            _read(file, item, [*path, str(index)])
    elif not _read_as_plural(file, node, path):
        for name, value in node.members():
            _read(file, value, [*path, name.value if isinstance(name, Scalar) else "?"])


def _read_as_plural(file: LocaleFile, mapping: _Collection, path: list[str]) -> bool:
    """Add a mapping's strings as the forms of one message, if they are that."""
    forms: dict[str, LocaleString] = {}
    anchored: list[str] = []
    for name, value in mapping.members():
        if not (isinstance(name, Scalar) and isinstance(value, Scalar) and value.is_text):
            return False
        form = name.value.removeprefix(":")  # Ruby's symbol
        if form not in FORMS or form in forms:
            return False
        member = _member(name, value, has_commas=mapping.is_flow)
        key = ".".join([*path, form])
        forms[form] = LocaleString(key, value.value, value.line, value.span, value.spelled, member)
        if value.has_anchor:
            anchored.append(form)
    plural = plural_by_names(forms, needed=anchored)
    if plural:
        file.add_plural(plural)
        for string in forms.values():
            file.add(string)
    return plural is not None


def _member(name: Scalar, value: Scalar, *, has_commas: bool) -> Member:
    symbol = ":" if name.value.startswith(":") else ""

    def for_form(form: str, spelled: str) -> str:
        return f"{name.style}{symbol}{form}{name.style}: {spelled}"

    return Member(Span(name.span.start, value.span.end), for_form, has_commas)
