"""The post-editor's report: the units that failed, and those of the lowest quality."""

import csv
import heapq
import html
import io
import math
import re
from pathlib import Path
from typing import NamedTuple

from polyvote._documents.results import best_first
from polyvote_schemas.messages import Result

ROWS = 500
# A spreadsheet runs a cell that starts so. One that expects semicolons also starts a cell at each.
_FORMULA = re.compile(r"^(?=\s*[-=+@＝＋－＠])|(?<=[;\t\n\r])(?=\"*[-=+@])")
_PAGE = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Where to look</title>
<style>
body {{ font: 15px/1.4 system-ui, sans-serif; margin: 2em }}
table {{ border-collapse: collapse }}
th, td {{ border-bottom: 1px solid #ccc; padding: .5em; text-align: start; vertical-align: top }}
td {{ white-space: pre-wrap }}
tr > :last-child {{ position: sticky; right: 0; background: Canvas }}
</style>
<h1>Where to look</h1>
<p>Units that failed come first, and then those with the lowest quality, from 0 to 1.</p>
<table>
{rows}
</table>
</html>
"""


class _ReportedUnit(NamedTuple):
    line: int
    source: str
    result: Result


class ReviewReport:
    """Collects the units that a person should look at first."""

    def __init__(self) -> None:
        self._failed: list[_ReportedUnit] = []
        self._translated: list[_ReportedUnit] = []

    def add(self, line: int, source: str, result: Result) -> None:
        if result.error:
            self._failed.append(_ReportedUnit(line, source, result))
        elif result.candidates:
            self._translated.append(_ReportedUnit(line, source, result))
            if len(self._translated) > 2 * ROWS:
                self._translated = self._lowest_in_quality()

    def written(self, path: Path) -> bytes:
        """A page or a spreadsheet, by the file's extension."""
        table, extension = self._table(), path.suffix.lower()
        if extension in (".html", ".htm"):
            rows = [_html_row(table[0], "th"), *(_html_row(row, "td") for row in table[1:])]
            return _PAGE.format(rows="\n".join(rows)).encode()
        sheet = io.StringIO()
        writer = csv.writer(sheet, "excel-tab" if extension == ".tsv" else "excel")
        writer.writerows([_FORMULA.sub("'", cell) for cell in row] for row in table)
        # Excel takes a file for UTF-8 only with the mark.
        return sheet.getvalue().encode("utf-8-sig")

    def _lowest_in_quality(self) -> list[_ReportedUnit]:
        """Agreement breaks ties, and orders an older agent's results, which have no quality."""

        def standing(unit: _ReportedUnit) -> list[float]:
            figures = unit.result.quality, unit.result.agreement
            return [math.inf if figure is None else figure for figure in figures]

        return heapq.nsmallest(ROWS, self._translated, key=standing)

    def _table(self) -> list[list[str]]:
        header = ["line", "agreement", "problem", "source", "translation", "system"]
        units = self._failed + self._lowest_in_quality()
        rows = [_cells(*unit) for unit in units]
        width = max(map(len, [header, *rows]))
        alternatives = (width - len(header)) // 2
        for number in range(1, alternatives + 1):
            header += [f"alternative {number}", f"system {number}"]
        # Last, so that whatever reads the other columns by their place still finds them.
        qualities = ["quality", *(_shown(unit.result.quality) for unit in units)]
        return [
            [*row, *[""] * (width - len(row)), quality]
            for row, quality in zip([header, *rows], qualities, strict=True)
        ]


def _cells(line: int, source: str, result: Result) -> list[str]:
    agreement = _shown(result.agreement)
    error = result.error
    problem = f"{error.code}: {error.message}" if error else ", ".join(result.warnings)
    cells = [str(line), agreement, problem, source, result.text or "", result.system or ""]
    for other in best_first(result.candidates):
        if other.text is not None and other.system != result.system:
            cells += [other.text, other.system]
    return cells


def _shown(figure: float | None) -> str:
    return "" if figure is None else f"{figure:.2f}"


def _html_row(cells: list[str], tag: str) -> str:
    written = [f"<{tag} dir=auto>{html.escape(cell)}</{tag}>" for cell in cells]
    return f"<tr>{''.join(written)}</tr>"
