"""Translations whose source file is gone."""

from collections.abc import Iterator
from pathlib import Path

from polyvote._sync.frame import foreign_words, frame_of
from polyvote._sync.matching import wording_digest
from polyvote._sync.reading import Files
from polyvote._sync.record import Section
from polyvote._sync.record_file import RecordFile
from polyvote_schemas.errors import UsageError


def orphans(record: RecordFile, folder: Path, language: str) -> Iterator[tuple[str, Files]]:
    """Those that were made from a file in this folder, each with its name in the record."""
    for name, section in list(record.sections.items()):
        source = record.folder / section.source
        is_ours = section.language == language and source.resolve().is_relative_to(folder.resolve())
        if is_ours and not source.exists():
            yield name, Files(source, record.folder / name, language)


def is_untouched(files: Files, section: Section) -> bool:
    """Whether the file holds only what `sync` wrote, and none of it a person's."""
    try:
        document = files.readings(files.target_content() or b"")[0]
    except UsageError:
        return False
    recorded_frame = {entry.frame for entry in section.entries} | {section.end}
    frame = None if files.is_bilingual else frame_of(document)
    return (
        not any(entry.origin.may_be_a_persons for entry in section.entries)
        and [entry.wording for entry in section.entries]
        == list(map(wording_digest, document.messages))
        and not foreign_words(frame or [], recorded_frame, (entry.key for entry in section.entries))
    )
