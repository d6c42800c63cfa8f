"""JSON locale files. Only string values change; keys, numbers and layout keep their bytes."""

import json
import re
from collections.abc import Iterator

from polyvote._documents.document import Document, units_of
from polyvote._documents.strings import string_pieces
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_text.markup.errors import TooDeepError
from polyvote_text.markup.passage import Passage

_STRING = re.compile(r'("(?:[^"\\]|\\.)*+")')
# References to other messages in i18next and vue-i18n, and a browser extension's placeholders.
_REFERENCE = re.compile(r"(\$t\([^()]*\)|@(?:\.\w+)?:[\w.]*\w|\$\w+\$)")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
# Browser extensions and FormatJS give each message an object, whose other keys are notes.
_MESSAGE_KEYS = ("message", "defaultMessage")
_NOTE_KEYS = {"description", "placeholders", "id"}
_COMMENT_KEYS = ("$schema", "$comment", "_comment", "//")


class _Object(list[tuple[str, object]]):
    """A JSON object's members in order, repeated keys included."""


def read_json(text: str, target: str) -> Document:
    root = _parse(text)
    # The strings are at the odd places, and all that lies between them at the even ones.
    cut = _STRING.split(text)
    passages: dict[int, Passage] = {}
    line = 1
    roles = _strings(root, is_text=True, message_key=_message_key(root), depth=0)
    for place, (key, value, is_text) in zip(range(1, len(cut), 2), roles, strict=True):
        line += cut[place - 1].count("\n")
        if key == "@@locale":
            cut[place] = json.dumps(target.replace("-", "_"))
        elif is_text and _HALF_CHARACTER.search(value):
            raise UsageError(f"line {line}: a \\u escape is half of a surrogate pair")
        elif is_text:
            passages[place] = Passage(string_pieces(value, line, kept=_REFERENCE))

    def written() -> str:
        for place, passage in passages.items():
            if any(unit.is_translated for unit in passage.units):
                cut[place] = json.dumps(passage.written(), ensure_ascii=False)
        return "".join(cut)

    return Document(units_of(passages.values()), written)


def _parse(text: str) -> object:
    try:
        # Numbers are never converted, so that none is too long.
        return json.loads(text, object_pairs_hook=_Object, parse_int=len, parse_float=len)
    except json.JSONDecodeError as error:
        raise UsageError(f"not JSON: {error}") from error
    except RecursionError as error:
        raise TooDeepError from error


def _message_key(root: object) -> str | None:
    """The key that holds each message, in a file that gives every message an object."""
    if not isinstance(root, _Object) or not root:
        return None
    for key in _MESSAGE_KEYS:
        if all(_holds_only_notes_and(key, message) for _, message in root):
            return key
    return None


def _holds_only_notes_and(key: str, message: object) -> bool:
    return isinstance(message, _Object) and dict(message).keys() - _NOTE_KEYS == {key}


def _strings(
    value: object, *, is_text: bool, message_key: str | None, depth: int, key: str = ""
) -> Iterator[tuple[str, str, bool]]:
    """Every string in the order of the file: its key, itself, and whether to translate it."""
    if isinstance(value, str):
        yield key, value, is_text
    elif isinstance(value, list):
        if depth == limits.DOCUMENT_DEPTH:
            raise TooDeepError
        members = value if isinstance(value, _Object) else [("", item) for item in value]
        for name, member in members:
            if isinstance(value, _Object):
                yield "", name, False
            is_comment = name.startswith("@") or name in _COMMENT_KEYS
            is_note = depth == 1 and message_key is not None and name != message_key
            yield from _strings(
                member,
                is_text=is_text and not is_comment and not is_note,
                message_key=message_key,
                depth=depth + 1,
                key=name,
            )
