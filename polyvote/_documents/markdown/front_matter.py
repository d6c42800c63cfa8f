"""A page's front matter, in YAML or TOML. Its title and description are text."""

import json
import re
import tomllib
from collections.abc import Iterator

from polyvote._documents.locale_file import LocaleString, Span
from polyvote._documents.yaml_locale import outermost_strings
from polyvote_schemas.errors import UsageError

_FRONT_MATTER = re.compile(
    r"\s*+^(---|\+\+\+) *\n(?P<matter>(?:.*\n)*?)(?:\1|\.\.\.) *$", re.MULTILINE
)
_KEYS = ("title", "description")
_TOML_STRING = re.compile(
    rf"""^[ \t]*+(?P<key>{"|".join(_KEYS)})[ \t]*+=[ \t]*+
    (?P<value>"{{3}}[\s\S]*?"{{3}}|'{{3}}[\s\S]*?'{{3}}|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
_TOML_TABLE = re.compile(r"^\[|\Z", re.MULTILINE)


def read_front_matter(text: str) -> tuple[int, list[LocaleString]]:
    """Where it ends, which is 0 if there is none, and its strings to translate."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return 0, []
    # With blanks for what comes before it, its places are those of the page.
    matter = re.sub(".", " ", text[: found.start("matter")]) + found["matter"]
    try:
        strings = outermost_strings(matter) if found[1] == "---" else list(_toml_strings(matter))
    except (UsageError, tomllib.TOMLDecodeError):
        strings = None
    if strings is None and found["matter"][:1].isspace():
        return 0, []  # Two rules, and prose between them.
    return found.end(), [string for string in strings or [] if string.key.lower() in _KEYS]


def _toml_strings(matter: str) -> Iterator[LocaleString]:
    first_table = _TOML_TABLE.search(matter)
    assert first_table is not None
    for found in _TOML_STRING.finditer(matter, 0, first_table.start()):
        value = tomllib.loads(found[0])[found["key"]]
        line = matter.count("\n", 0, found.start()) + 1
        yield LocaleString(found["key"], value, line, Span(*found.span("value")), _spelled)


def _spelled(value: str) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
