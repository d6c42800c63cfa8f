"""The voting reproduction's BLEU, with a column for each task."""

from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.papers import steps
from polyvote._evaluation.scoring import Scorer

Rows = dict[str, list[float]]


def print_tables(work: Path, *, domains: Any, other_tags: Any, all_tags: Any) -> None:
    """The three are what `polyvote evaluate --json` printed."""
    tasks = [label.partition("/")[2] for label in domains["tasks"]]

    def bleu(group: str, system: str | None = None) -> list[float]:
        """With no system named, that of each task's own domain."""
        scores = []
        for task in tasks:
            folder = work / group / "en-de" / task
            output = steps.read_lines(folder / "systems" / f"{system or task}.txt")
            scores.append(Scorer(steps.read_lines(folder / "reference.txt"), "de").bleu(output))
        return scores

    def show(title: str, rows: Rows) -> None:
        lines = ([name, *row, f"{fmean(row):.2f}"] for name, row in rows.items())
        steps.print_table(title, ["", *tasks, "mean"], lines)

    show("Each domain's system", {task: bleu("domains", task) for task in tasks})
    show("Each tag of the tagged model", {f"`<{task}>`": bleu("tagged", task) for task in tasks})
    baselines = {
        "system combination": bleu("baselines", "combination"),
        "untrained model": bleu("baselines", "untrained"),
        "in-domain system": bleu("domains"),
        "trained on everything": bleu("baselines", "everything"),
    }
    show("Five systems, without the task's own", _rows(domains) | baselines)
    show("Five tags, without the task's own", _rows(other_tags))
    show("All six tags", _rows(all_tags) | {"the task's own tag": bleu("tagged")})
    evaluations = {"five systems": domains, "five tags": other_tags, "six tags": all_tags}
    steps.print_table(
        "Mean BLEU, its standard deviation over the runs, and decodes for a request",
        ["", *evaluations],
        (
            [f"`{policy}`", *(_summary(each["mean"][policy]) for each in evaluations.values())]
            for policy in domains["mean"]
        ),
    )


def _rows(evaluation: Any) -> Rows:
    tasks = list(evaluation["tasks"].values())

    def row(kind: str, name: str) -> list[float]:
        return [task[kind][name]["bleu"] for task in tasks]

    names = ("minimum", "average", "rank-3", "rank-2", "rank-1", "domain-classifier")
    rows = {name.replace("-", " "): row("baselines", name) for name in names}
    rows["average of ranks 1 and 2"] = [
        fmean(top) for top in zip(rows["rank 1"], rows["rank 2"], strict=True)
    ]
    return rows | {f"`{policy}`": row("policies", policy) for policy in evaluation["mean"]}


def _summary(figures: Any) -> str:
    return f"{figures['bleu']:.2f} ± {figures['bleu_spread']:.2f}, {figures['decodes']:.2f}"
