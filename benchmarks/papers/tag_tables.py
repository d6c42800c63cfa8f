"""The tables of the tags experiment, in which each row was run under several seeds."""

from collections.abc import Iterable
from itertools import combinations, product
from statistics import fmean

from benchmarks.papers import steps
from polyvote._evaluation.scoring import Scorer

# Each row's output under each seed.
Outputs = dict[str, list[list[str]]]


def print_bleu(title: str, outputs: Outputs, reference: list[str]) -> None:
    scorer = Scorer(reference, "de")
    medians = {
        name: sorted(runs, key=scorer.bleu)[(len(runs) - 1) // 2] for name, runs in outputs.items()
    }
    p_values = {
        (earlier, later): f"{_p_value(scorer, medians[earlier], medians[later]):.3f}"
        for earlier, later in combinations(medians, 2)
    }
    names = list(outputs)
    first, earlier_names = names[0], names[:-1]
    largest_p_values = {
        name: f"{_largest_p(scorer, outputs[first], outputs[name]):.3f}" for name in names[1:]
    }
    headings = [
        "",
        "median BLEU",
        "each seed",
        *(f"p against {earlier}" for earlier in earlier_names),
        f"largest p of any seed against any of {first}",
    ]
    rows = [
        [
            name,
            f"{scorer.bleu(medians[name]):.2f}",
            _listed(scorer.bleu(run) for run in outputs[name]),
            *(p_values.get((earlier, name), "") for earlier in earlier_names),
            largest_p_values.get(name, ""),
        ]
        for name in names
    ]
    steps.print_table(title, headings, rows)


def print_lengths(title: str, outputs: Outputs, reference: list[str]) -> None:
    """Omissions and additions cancel in the total, so each line's length is compared too."""
    rows = [
        [
            name,
            _listed(sum(_lengths(run)) / sum(_lengths(reference)) for run in runs),
            _listed(_mean_length_error(run, reference) for run in runs),
        ]
        for name, runs in outputs.items()
    ]
    steps.print_table(title, ["", "total, against the reference", "mean error of a line"], rows)


def _p_value(scorer: Scorer, baseline: list[str], run: list[str]) -> float:
    _, [(of_bleu, _)] = scorer.paired_bootstrap(baseline, [run])
    return of_bleu


def _largest_p(scorer: Scorer, baselines: list[list[str]], runs: list[list[str]]) -> float:
    return max(_p_value(scorer, baseline, run) for baseline, run in product(baselines, runs))


def _lengths(lines: list[str]) -> list[int]:
    return [len(line.split()) for line in lines]


def _mean_length_error(output: list[str], reference: list[str]) -> float:
    pairs = zip(_lengths(output), _lengths(reference), strict=True)
    return fmean(abs(length - right_length) for length, right_length in pairs)


def _listed(figures: Iterable[float]) -> str:
    return ", ".join(f"{figure:.2f}" for figure in figures)
