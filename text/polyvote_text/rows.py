"""The rows of a CSV or TSV file, as a spreadsheet saves it."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from polyvote_schemas.errors import UsageError

SEPARATORS = "\t;,|"


class Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]
    has_open_quotation: bool = False

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    def filled_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell.strip()]


def trial_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not blank, of lines that keep their endings.

    The last may have an open quotation, since the separator may be wrong or the file cut short.
    """
    # Only an open quotation swallows the empty line that is added.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    row = Row(0, [])
    line = 1
    try:
        for cells in reader:
            if row.filled_columns():
                yield row
            row = Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"line {line}: {error}; is a quotation mark not closed?") from error
    if row.cells:
        yield row._replace(has_open_quotation=True)


def read_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows of a whole file that are not blank. An open quotation is an error."""
    for row in trial_rows(lines, separator):
        if row.has_open_quotation:
            raise UsageError(f"line {row.line}: a quotation mark is not closed")
        yield row
