"""Tab-separated corpora: a row is a line, and starts with its source and target."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_schemas.text_files import stream_lines
from polyvote_text.columns import Columns, foreign_header_languages, named_columns

# Corpora are not quoted, so "Yes." keeps its marks. Only a spreadsheet doubles them.
_DOUBLY_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)++"')
_QUOTED = re.compile(r'"[^"]*+(?:""[^"]*+)*+"')
_TITLE_ROWS = 10


class _HeaderRow(NamedTuple):
    """The line that names the columns. In a file that has none, it is empty."""

    line: str = ""
    columns: Columns = Columns(0, 1)
    title_rows: int = 0  # above it


def read_tsv(path: Path, languages: Pair) -> Iterator[tuple[str, str]]:
    """Stream the file's pairs. It may have a header, and a title above that."""
    lines = ((number, line) for number, line in enumerate(stream_lines(path), 1) if line.strip())
    opening = list(islice(lines, _TITLE_ROWS + 1))
    header = _find_header([line for _, line in opening], path, languages)
    del opening[: header.title_rows]
    is_all_quoted = header.line.startswith('"') or _is_all_quoted([line for _, line in opening])
    quoted = _QUOTED if is_all_quoted else _DOUBLY_QUOTED
    for number, line in chain(opening, lines):
        cells = cells_of(line, quoted)
        if len(cells) <= max(header.columns):
            fault = "no tab" if len(cells) == 1 else "too few tabs"
            raise UsageError(
                f"{path}: line {number} has {fault}; "
                "each pair is one line, with a tab (no comma or semicolon) after its source"
            )
        if line != header.line:  # It comes again where files were concatenated.
            yield cells[header.columns.source], cells[header.columns.target]


def _find_header(opening: list[str], path: Path, languages: Pair) -> _HeaderRow:
    """Look for the header in the first row that is not a title, which fills only one cell."""
    for place, line in enumerate(opening):
        cells = cells_of(line, _QUOTED)
        if columns := named_columns(cells, languages):
            return _HeaderRow(line, columns, title_rows=place)
        filled = [cell for cell in cells if cell.strip()]
        if len(filled) > 1:
            if named := foreign_header_languages(cells, languages, with_long_codes=False):
                raise UsageError(f"{path}: its header names {', '.join(named)}, not {languages}")
            break
    return _HeaderRow()


def _is_all_quoted(lines: list[str]) -> bool:
    # One row in marks may be a quotation and its translation.
    if len(lines) < 2:
        return False
    cells = [cell for line in lines for cell in line.split("\t") if cell]
    return all(_QUOTED.fullmatch(cell) for cell in cells)


def cells_of(line: str, quoted: re.Pattern[str] = _DOUBLY_QUOTED) -> list[str]:
    """Split a line at its tabs, and unquote the cells that `quoted` matches."""
    cells = line.split("\t")
    return [cell[1:-1].replace('""', '"') if quoted.fullmatch(cell) else cell for cell in cells]


def row(*cells: str) -> bytes:
    """The line that is read back as these cells, each of which is on one line."""
    return "\t".join(map(_quoted, cells)).encode(errors="surrogateescape") + b"\n"


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _DOUBLY_QUOTED.fullmatch(cell) else cell
