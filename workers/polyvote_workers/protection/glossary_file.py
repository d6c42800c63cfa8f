"""Read a glossary from a CSV or TSV file, as a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from pathlib import Path

from babel import Locale, localedata

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair, canonical, is_tag
from polyvote_schemas.text_files import read_text
from polyvote_text.languages import Language, english_name

_MOST_BYTES = 10_000_000
_LONGEST_TERM = 200
_Row = tuple[int, list[str]]


def read_glossary(path: Path, pair: Pair) -> dict[str, str]:
    if path.is_file() and path.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{path}: a glossary is at most {_MOST_BYTES // 10**6} MB")
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        return _terms(_rows(text), pair)
    except (csv.Error, UsageError) as error:
        raise UsageError(f"{path}: {error}") from error


def _rows(text: str) -> list[_Row]:
    """By the separator that gives the most rows two filled cells. A term may hold the others."""
    *rows, (line, last) = max((_table(text, mark) for mark in "\t;,|"), key=lambda t: len(_full(t)))
    if last:
        raise UsageError(f"line {line}: a quotation mark is not closed")
    return _full(rows)


def _table(text: str, separator: str) -> list[_Row]:
    """It ends in an empty row, unless a quotation swallows that."""
    reader = csv.reader(io.StringIO(f"{text}\n\n"), delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    for row in reader:
        rows.append((line, [" ".join(cell.split()) for cell in row]))
        line = reader.line_num + 1
    return rows


def _full(rows: list[_Row]) -> list[_Row]:
    return [(line, cells) for line, cells in rows if sum(map(bool, cells)) > 1]


def _terms(rows: list[_Row], pair: Pair) -> dict[str, str]:
    first, source, target = _columns(rows, pair)
    terms: dict[str, str] = {}
    for line, cells in rows[first:]:
        term, translation = (cells[c] if c < len(cells) else "" for c in (source, target))
        if max(len(term), len(translation)) > _LONGEST_TERM:
            raise UsageError(f"line {line}: a term is at most {_LONGEST_TERM} characters")
        if term and translation and terms.setdefault(term, translation) != translation:
            raise UsageError(f"line {line}: {term!r} already has the translation {terms[term]!r}")
    if not terms:
        raise UsageError("no row has both a term and its translation")
    return terms


def _columns(rows: list[_Row], pair: Pair) -> tuple[int, int, int]:
    """The first row of terms, and the columns of the source and the target."""
    for place, (line, cells) in enumerate(rows[:20]):
        source = _column(cells, pair.source, pair, ("source", "term"))
        target = _column(cells, pair.target, pair, ("target", "translation"))
        if source is not None and target is not None and source != target:
            return place + 1, source, target
        if place == 0 and _is_foreign_header(cells, pair):
            raise UsageError(f"line {line}: the header names other languages than {pair}")
    filled = sorted({column for _, cells in rows for column, cell in enumerate(cells) if cell})
    if len(filled) > 2:
        line = next(line for line, cells in rows if any(cells[filled[2] :]))
        raise UsageError(
            f"line {line} has more than two columns; "
            f"add a header row that names {pair.source} and {pair.target}"
        )
    return (0, filled[0], filled[1]) if filled else (0, 0, 1)


def _column(header: list[str], tag: str, pair: Pair, roles: tuple[str, str]) -> int | None:
    """The column headed by the exact tag, or else the language, or else the role."""
    labels = [set(re.findall(r"[\w-]+", cell.casefold().replace("_", "-"))) for cell in header]
    code = Language.of(tag).code
    speakers = {"en", *(Language.of(other).code for other in pair)}
    names = {Locale(s).languages.get(code, code) for s in speakers if localedata.exists(s)}
    variants = {word for words in labels for word in words if word.startswith(f"{code}-")}
    for wanted in ({tag}, {code, *names}, variants, {roles[0]}, {roles[1]}):
        spelled = [set(re.findall(r"[\w-]+", name.casefold())) for name in wanted]
        matching = [c for c, words in enumerate(labels) if any(n <= words for n in spelled)]
        if matching:
            # "English" rather than "English comment".
            best = min(matching, key=lambda column: len(labels[column]))
            return best if len(labels[best]) <= 4 else None
    return None


def _is_foreign_header(cells: list[str], pair: Pair) -> bool:
    """Such as `en,fr` in a glossary for en:de."""
    names = {name.casefold(): code for code, name in Locale("en").languages.items()}
    tags = [names.get(cell.casefold(), cell) for cell in cells if cell]
    codes = {Language.of(canonical(t)).code for t in tags if is_tag(t) and english_name(t.lower())}
    return len(codes) > 1 and any(Language.of(tag).code in codes for tag in pair)
