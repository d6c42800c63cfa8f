"""Print an evaluation as the paper's table, for each task and for their mean."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from polyvote._evaluation.figures import Evaluation, Figures

_HEADINGS = ("BLEU", "±", "p", "chrF", "±", "p", "decodes", "by length", "cost", "quality")
_RATED_HEADINGS = ("rating", "gap share")
_LEGEND = """\
±          standard deviation over {runs} runs
p          paired bootstrap of the first run against rank-1
decodes    for a request, on average; by length, a long text counts for more
quality    Spearman's correlation of the results' quality with their sentence chrF
ceiling    for each line, the candidate closest to the reference"""
_RATED_LEGEND = """\
rating     people's mean rating, on each task's own scale: only gap share compares across tasks
gap share  how far the rating is from the average system's (0%) to the best-rated system's (100%)"""


def print_tables(evaluation: Evaluation) -> None:
    # Wide, so that no name or figure is cut short in a pipe or a narrow terminal.
    console = Console(width=200, highlight=False, markup=False)
    for label, task in evaluation.tasks.items():
        title = f"{label}: {task.lines} lines, {len(task.systems)} systems"
        if task.rated_lines:
            title += f", {task.rated_lines} lines rated"
        console.print(title, _table(task.systems, task.baselines, task.policies), sep="\n")
    rated = sum(task.rated_lines > 0 for task in evaluation.tasks.values())
    if len(evaluation.tasks) > 1:
        title = f"mean of {len(evaluation.tasks)} tasks"
        if 0 < rated < len(evaluation.tasks):
            title += f", {rated} of them rated"
        console.print(title, _table(evaluation.mean_baselines, evaluation.mean), sep="\n")
    console.print(_LEGEND.format(runs=evaluation.settings["runs"]))
    if rated:
        console.print(_RATED_LEGEND)
    signatures = {item for task in evaluation.tasks.values() for item in task.signatures.items()}
    for metric, signature in sorted(signatures):
        console.print(f"{'BLEU' if metric == 'bleu' else 'chrF':11}{signature}", emoji=False)


def _table(*sections: Mapping[str, Figures]) -> Table:
    is_rated = any(row.rating is not None for section in sections for row in section.values())
    headings = _HEADINGS + _RATED_HEADINGS if is_rated else _HEADINGS
    columns = (Column(heading, justify="right") for heading in headings)
    table = Table("", *columns, box=box.SIMPLE_HEAD)
    for section in sections:
        for name, row in section.items():
            table.add_row(Text(name), *_cells(row)[: len(headings)])
        table.add_section()
    return table


def _cells(row: Figures) -> list[str]:
    bleu = _shown(row.bleu), _shown(row.bleu_spread), _shown(row.bleu_p, ".3f")
    chrf = _shown(row.chrf), _shown(row.chrf_spread), _shown(row.chrf_p, ".3f")
    spent = _shown(row.decodes), _shown(row.decodes_by_length), _shown(row.cost, ".4g")
    rated = _shown(row.rating), _shown(row.gap_share, ".0%")
    return [*bleu, *chrf, *spent, _shown(row.quality_spearman), *rated]


def _shown(number: float | None, form: str = ".2f") -> str:
    return "" if number is None else f"{number:z{form}}"
