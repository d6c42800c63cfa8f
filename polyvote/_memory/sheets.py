"""Read approvals from a spreadsheet: a table of pairs, or a report with corrections."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from polyvote._corpus.tsv import read_tsv
from polyvote._documents.report import unguarded
from polyvote._memory.memory import context_of
from polyvote._memory.wanted import NAME_THEM, Wanted
from polyvote_schemas.approvals import Approval
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_schemas.text_files import Encoding, stream_lines
from polyvote_text.columns import Columns, foreign_header_languages, named_columns

_SEPARATORS = "\t;,|"
_OPENING_LINES = 50
_TITLE_ROWS = 10


class _Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def columns(self) -> dict[str, int]:
        """The place of each heading, if this is a header."""
        return {cell.strip().casefold(): place for place, cell in enumerate(self.cells)}

    def filled(self) -> list[int]:
        return [place for place, cell in enumerate(self.cells) if cell.strip()]


def read_sheet(path: Path, wanted: Wanted, encoding: Encoding) -> Iterator[Approval]:
    """Stream a CSV or TSV file. It may have a header, and a title above that."""
    lines = (f"{line}\n" for line in stream_lines(path, encoding))
    first_lines = list(islice(lines, _OPENING_LINES))
    tables = {each: _opening_rows(first_lines, each) for each in _SEPARATORS}

    def rows_after(line: int, separator: str) -> Iterator[_Row]:
        return (row for row in _rows(chain(first_lines, lines), separator) if row.line > line)

    for separator, opening in tables.items():
        for header in opening[: _TITLE_ROWS + 1]:
            if {"source", "correction"} <= header.columns().keys():
                return _corrections(header, rows_after(header.line, separator), wanted)
    for separator, opening in tables.items():
        for header in opening[: _TITLE_ROWS + 1]:
            if named := _named_columns(header, wanted):
                if separator == "\t" and not _has_quoted_line_break(opening):
                    return _unquoted_pairs(path, header, named, encoding)
                return _pairs(header, named, rows_after(header.line, separator))
            if len(header.filled()) > 1:
                break
    separator = max(tables, key=lambda each: _count_of_pairs(tables[each]))
    pair, no_header = wanted.pair(), _Row(0, [])
    named = {pair: _only_two_columns(tables[separator], pair)}
    if separator == "\t" and not _has_quoted_line_break(tables[separator]):
        return _unquoted_pairs(path, no_header, named, encoding)
    return _pairs(no_header, named, rows_after(0, separator))
