"""What `sync` last saw in each translated file. It holds keys and digests, and is committed.

A message's line changes only when that message does, and lines keep the source's order with a blank
one between them. So two branches conflict here only where their sources or translations do,
or where each adds a file. The union of both sides can be read.
"""

import json
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from polyvote_schemas.errors import UsageError

FORMAT = 1
_HEAD = "# Written by `polyvote sync`, to tell what has changed. Commit it with the translations."
_STRING = r'"(?:[^"\\]|\\.)*"'
_FORMAT_LINE = re.compile(r"format (\d{1,6})")
_FILE_LINE = re.compile(rf"file ({_STRING}) (\S+) from ({_STRING})(?: scope ({_STRING}))?")
_CONFLICT = re.compile(r"<{7}|={7}|>{7}|\|{7}")


class Origin(StrEnum):
    """Where a message's wording came from."""

    MACHINE = "machine"
    APPROVED = "approved"  # the memory, which may give a later one
    EDITED = "edited"  # a person, in the file or in a report
    FOUND = "found"  # it was there before `sync`
    FAILED = "failed"  # nowhere: it is the source's
    OUTDATED = "outdated"  # an earlier source's translation, since the new one failed

    @property
    def is_reviewed(self) -> bool:
        return self in (Origin.APPROVED, Origin.EDITED)

    @property
    def is_due(self) -> bool:
        return self in (Origin.FAILED, Origin.OUTDATED)

    @property
    def may_be_a_persons(self) -> bool:
        """Whether the file may be the only place that has these words."""
        return self in (Origin.EDITED, Origin.FOUND, Origin.OUTDATED)


_ENTRY_LINE = re.compile(rf"({'|'.join(Origin)}) (\w+) (\S+) (\S+)(?: ({_STRING})| ([^\"].*))?")


class RecordEntry(NamedTuple):
    """One message. Its source and wording are digests, as is the source's frame before it."""

    origin: Origin
    source: str
    wording: str
    frame: str
    key: str = ""
    kind: str = ""  # of the block, for prose, which has no key


class Section(NamedTuple):
    """One translated file. `end` is the digest of the source's frame after its last message."""

    language: str
    source: str
    entries: list[RecordEntry]
    end: str = "-"
    scope: str | None = None


def written_record(sections: Mapping[str, Section]) -> str:
    lines = [f"{_HEAD}\nformat {FORMAT}"]
    for target, section in sorted(sections.items()):
        file = f"file {_quoted(target)} {section.language} from {_quoted(section.source)}"
        lines.append(f"{file} scope {_quoted(section.scope)}" if section.scope else file)
        lines += map(_line, section.entries)
        lines.append(f"end {section.end}")
    return "\n\n".join(lines) + "\n"


def _line(entry: RecordEntry) -> str:
    name = _quoted(entry.key) if entry.key else entry.kind
    return f"{entry.origin} {entry.source} {entry.wording} {entry.frame} {name}".rstrip()


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def read_record(lines: Iterable[str]) -> dict[str, Section]:
    """The sections, by their file's path. A merge may have left a line or a file there twice."""
    sections: dict[str, Section] = {}
    target = None
    for number, line in enumerate(map(str.strip, lines), 1):
        try:
            target = _read_line(line, sections, target)
        except ValueError as error:
            raise UsageError(f"line {number}: {error}") from error
    return sections


def _read_line(line: str, sections: dict[str, Section], target: str | None) -> str | None:
    """Add what the line says, and return the file that the next line is of."""
    if found := _FORMAT_LINE.fullmatch(line):
        if int(found[1]) > FORMAT:
            raise ValueError(f"it has format {found[1]}, which is a later release's")
    elif found := _FILE_LINE.fullmatch(line):
        target = str(json.loads(found[1]))
        scope = json.loads(found[4] or "null")
        sections.setdefault(target, Section(found[2], json.loads(found[3]), [], scope=scope))
    elif target is not None and (found := _ENTRY_LINE.fullmatch(line)):
        origin, source, wording, frame, key, kind = found.groups()
        entry = RecordEntry(
            Origin(origin), source, wording, frame, json.loads(key or '""'), kind or ""
        )
        sections[target].entries.append(entry)
    elif target is not None and line.startswith("end "):
        sections[target] = sections[target]._replace(end=line.removeprefix("end "))
    elif _CONFLICT.match(line):
        raise ValueError("a merge conflict; keep the lines of both sides, without the markers")
    elif line and not line.startswith("#"):
        raise ValueError("this is not a line that sync writes; restore the file")
    return target
