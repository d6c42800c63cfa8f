"""The post-editor's report: the units that failed, and those that the systems agreed on least."""

import csv
import heapq
import html
import io
import math
import re
from pathlib import Path
from typing import NamedTuple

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
</style>
<h1>Where to look</h1>
<p>Units that failed come first, and then those with the lowest agreement, from 0 to 1.</p>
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
                self._translated = self._least_agreed()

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

    def _least_agreed(self) -> list[_ReportedUnit]:
        """The units with the lowest agreement. A lone candidate has none, and comes last."""

        def agreement(unit: _ReportedUnit) -> float:
            return math.inf if unit.result.agreement is None else unit.result.agreement

        return heapq.nsmallest(ROWS, self._translated, key=agreement)

    def _table(self) -> list[list[str]]:
        header = ["line", "agreement", "problem", "source", "translation", "system"]
        rows = [_cells(*row) for row in self._failed + self._least_agreed()]
        width = max(map(len, [header, *rows]))
        alternatives = (width - len(header)) // 2
        for number in range(1, alternatives + 1):
            header += [f"alternative {number}", f"system {number}"]
        return [row + [""] * (width - len(row)) for row in [header, *rows]]


def _cells(line: int, source: str, result: Result) -> list[str]:
    agreement = "" if result.agreement is None else f"{result.agreement:.2f}"
    problem = f"{result.error.code}: {result.error.message}" if result.error else ""
    cells = [str(line), agreement, problem, source, result.text or "", result.system or ""]
    for other in sorted(result.candidates, key=lambda candidate: -(candidate.agreement or 0)):
        if other.text is not None and other.system != result.system:
            cells += [other.text, other.system]
    return cells


def _html_row(cells: list[str], tag: str) -> str:
    written = [f"<{tag} dir=auto>{html.escape(cell)}</{tag}>" for cell in cells]
    return f"<tr>{''.join(written)}</tr>"
