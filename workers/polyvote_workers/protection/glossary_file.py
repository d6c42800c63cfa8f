"""Read a glossary from a CSV or TSV file, as a spreadsheet saves it."""

import csv
import io
import unicodedata
from pathlib import Path
from typing import NamedTuple

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_schemas.text_files import read_text
from polyvote_text.columns import Columns, foreign_header_languages, named_columns

_MOST_BYTES = 10_000_000
_LONGEST_TERM = 200
_SEPARATORS = "\t;,|"
_ROWS_SEARCHED_FOR_A_HEADER = 20


class _Row(NamedTuple):
    line: int  # on which it starts
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled_columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]


def read_glossary(path: Path, pair: Pair) -> dict[str, str]:
    """Each term of the file, with its translation."""
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{path}: a glossary is at most {_MOST_BYTES // 10**6} MB")
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        return _terms(_rows(text), pair)
    except (csv.Error, UsageError) as error:
        raise UsageError(f"{path}: {error}") from error


def _rows(text: str) -> list[_Row]:
    """The rows that fill two cells or more.

    The separator is the one that gives the most such rows, since a term may hold the others.
    """
    tables = (_table(text, separator) for separator in _SEPARATORS)
    *rows, last = max(tables, key=lambda table: len(_full_rows(table)))
    if last.cells:
        raise UsageError(f"line {last.line}: a quotation mark is not closed")
    return _full_rows(rows)


def _table(text: str, separator: str) -> list[_Row]:
    """Parse the text, with an empty row added. Only an unclosed quotation swallows that row."""
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True)
    rows = []
    line = 1
    for cells in reader:
        rows.append(_Row(line, [" ".join(cell.split()) for cell in cells]))
        line = reader.line_num + 1
    return rows


def _full_rows(rows: list[_Row]) -> list[_Row]:
    return [row for row in rows if len(row.filled_columns()) > 1]


def _terms(rows: list[_Row], pair: Pair) -> dict[str, str]:
    columns, term_rows = _columns_and_term_rows(rows, pair)
    terms: dict[str, str] = {}
    for row in term_rows:
        term, translation = row.cell(columns.source), row.cell(columns.target)
        if max(len(term), len(translation)) > _LONGEST_TERM:
            raise UsageError(f"line {row.line}: a term is at most {_LONGEST_TERM} characters")
        if not term or not translation:
            continue
        if term in terms and terms[term] != translation:
            raise UsageError(
                f"line {row.line}: {term!r} already has the translation {terms[term]!r}"
            )
        terms[term] = translation
    if not terms:
        raise UsageError("no row has both a term and its translation")
    return terms


def _columns_and_term_rows(rows: list[_Row], pair: Pair) -> tuple[Columns, list[_Row]]:
    """The columns of the source and the target, and the rows below the header if there is one."""
    for place, row in enumerate(rows[:_ROWS_SEARCHED_FOR_A_HEADER]):
        if columns := named_columns(row.cells, pair, in_phrases=True):
            return columns, rows[place + 1 :]
        if place == 0 and foreign_header_languages(row.cells, pair, with_long_codes=True):
            raise UsageError(f"line {row.line}: the header names other languages than {pair}")
    return _only_two_columns(rows, pair), rows


def _only_two_columns(rows: list[_Row], pair: Pair) -> Columns:
    """The two filled columns of a table that has no header."""
    filled = sorted({column for row in rows for column in row.filled_columns()})
    if len(filled) > 2:
        too_wide = next(row for row in rows if max(row.filled_columns()) >= filled[2])
        raise UsageError(
            f"line {too_wide.line} has more than two columns; "
            f"add a header row that names {pair.source} and {pair.target}"
        )
    return Columns(*filled) if filled else Columns(0, 1)
