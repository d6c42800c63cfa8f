"""Mino et al. (2020), Tables 5 and 6: mixes of clean and noisy corpora, and five tag schemes."""

from argparse import Namespace
from itertools import combinations
from typing import NamedTuple

from benchmarks.papers import steps, tag_corpora
from polyvote._corpus.recipe import load_recipe
from polyvote._corpus.tags import tags_of
from polyvote._evaluation.scoring import Scorer

_ALL = tuple(tag_corpora.CORPORA)
_TAGGED = ("single-tag", "single-tag-bt", "two-types", "multi-tag")
# Each row's corpora and scheme. The mix of all four without tags is in both tables.
_TABLE_5 = {
    "clean": (("CE",), "none"),
    "noisy": (("AA",), "none"),
    "clean-and-noisy": (("CE", "AA"), "none"),
    "all-four": (_ALL, "none"),
}
_TABLE_6 = {"all-four": (_ALL, "none")} | {scheme: (_ALL, scheme) for scheme in _TAGGED}


def main() -> None:
    parser = steps.parser_for(__doc__)
    parser.add_argument("--articles", type=int, default=16, help="for each corpus")
    parser.add_argument("--test-lines", type=int, default=200, help="of news")
    parser.add_argument("--learning-rate", type=float, default=5e-4, help="at its peak")
    parser.add_argument("--reverse-model", default="google/flan-t5-small", help="back-translates")
    parser.add_argument("--seeds", type=int, default=3, help="runs of each row")
    arguments = steps.start(parser, "seeds")
    test = arguments.corpora / "en-de" / "news" / "test"
    source, reference = (
        steps.read_lines(test.with_suffix(f".{language}"))[: arguments.test_lines]
        for language in steps.PAIR
    )
    tag_corpora.build(arguments)
    untrained = arguments.work / "outputs" / "untrained.txt"
    steps.decode(steps.engine_for(arguments.model), source, untrained)
    outputs = {"untrained": [steps.read_lines(untrained)]}
    for seed in range(arguments.seeds):
        for row, (corpora, scheme) in (_TABLE_5 | _TABLE_6).items():
            output = _output(f"{row}-{seed}", corpora, scheme, seed, source, arguments)
            outputs.setdefault(row, []).append(output)
    scorer = Scorer(reference, "de")
    _print(
        "Table 5: without tags", {name: outputs[name] for name in ("untrained", *_TABLE_5)}, scorer
    )
    _print("Table 6: all four corpora", {name: outputs[name] for name in _TABLE_6}, scorer)


def _output(
    run: str,
    corpora: tuple[str, ...],
    scheme: str,
    seed: int,
    source: list[str],
    arguments: Namespace,
) -> list[str]:
    path = arguments.work / "outputs" / f"{run}.txt"
    if not path.exists():
        recipe = arguments.work / "models" / f"{run}.toml"
        described = {
            corpus: tag_corpora.files_of(corpus) | tag_corpora.CORPORA[corpus] for corpus in corpora
        }
        training = {key: getattr(arguments, key) for key in ("model", "epochs", "learning_rate")}
        folder = steps.trained(
            recipe, str(steps.PAIR), scheme, described, training | {"seed": seed}
        )
        tags = tags_of(load_recipe(recipe), "CE") if "CE" in corpora else ()
        steps.decode(steps.engine_for(folder.ctranslate2, tags), source, path)
        folder.remove_models()  # They would fill 12 GB.
    return steps.read_lines(path)


class _MedianRun(NamedTuple):
    median: list[str]  # the output of the run with the median BLEU
    seeds: str


def _print(title: str, outputs: dict[str, list[list[str]]], scorer: Scorer) -> None:
    rows = {
        name: _MedianRun(
            sorted(runs, key=scorer.bleu)[(len(runs) - 1) // 2],
            ", ".join(f"{scorer.bleu(run):.2f}" for run in runs),
        )
        for name, runs in outputs.items()
    }
    p_values = {}
    for earlier, later in combinations(rows, 2):
        _, [(p_value, _)] = scorer.paired_bootstrap(rows[earlier].median, [rows[later].median])
        p_values[earlier, later] = f"**{p_value:.3f}**" if p_value < 0.05 else f"{p_value:.3f}"
    others = list(rows)[:-1]
    steps.print_table(
        title,
        ["", "median BLEU", "each seed", *(f"p against {name}" for name in others)],
        (
            [name, f"{scorer.bleu(row.median):.2f}", row.seeds]
            + [p_values.get((other, name), "") for other in others]
            for name, row in rows.items()
        ),
    )


if __name__ == "__main__":
    main()
