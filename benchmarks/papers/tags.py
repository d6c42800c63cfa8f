"""Mino et al. (2020), Tables 5 and 6: mixes of clean and noisy corpora, and five tag schemes."""

from argparse import Namespace

from benchmarks.papers import steps, tag_corpora, tag_tables, tag_vote
from benchmarks.papers.tag_runs import Row, Run, lines_of

_ALL = tuple(tag_corpora.CORPORA)
_UNTAGGED_MIX = Row("all-four", _ALL)
_WITHOUT_TAGS = [Row("clean", ("CE",)), Row("noisy", ("AA",)), _UNTAGGED_MIX]
_SCHEMES = ["single-tag", "single-tag-bt", "two-types", "multi-tag"]


def main() -> None:
    parser = steps.parser_for(__doc__)
    parser.add_argument("--domain", default="chat", help="whose lines make the corpora")
    parser.add_argument("--clean-pairs", type=int, default=600, help="the rest are in proportion")
    parser.add_argument("--batch-tokens", type=int, default=256, help="of every run")
    parser.add_argument("--learning-rate", type=float, default=1e-3, help="at its peak")
    parser.add_argument("--reverse-model", default="google/flan-t5-small", help="back-translates")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2], help="a run for each")
    parser.add_argument(
        "--schemes", choices=_SCHEMES, nargs="+", default=_SCHEMES, help="to compare with no tag"
    )
    parser.add_argument("--design", action="store_true", help="only the rows with no tags, on dev")
    arguments = steps.start(parser, "seeds", "schemes", "design")
    tag_corpora.build(arguments)

    _compare("Table 5 on dev: without tags", _WITHOUT_TAGS, "dev", arguments)
    if arguments.design:
        return
    tagged = {scheme: Row(scheme, _ALL, scheme) for scheme in arguments.schemes}
    _compare("Table 5: without tags", _WITHOUT_TAGS, "test", arguments)
    _compare("Table 6: all four corpora", [_UNTAGGED_MIX, *tagged.values()], "test", arguments)
    if "multi-tag" in tagged:
        runs = [Run(tagged["multi-tag"], seed, arguments) for seed in arguments.seeds]
        _control(runs, arguments)
        tag_vote.report(runs, arguments)


def _compare(title: str, rows: list[Row], split: str, arguments: Namespace) -> None:
    outputs = {
        row.name: [Run(row, seed, arguments).output(split) for seed in arguments.seeds]
        for row in rows
    }
    tag_tables.print_bleu(title, outputs, lines_of(split, "de", arguments))


def _control(runs: list[Run], arguments: Namespace) -> None:
    """If the same weights write the same under any tags, the tags were not learned."""
    outputs = {corpus: [run.output("test", corpus) for run in runs] for corpus in _ALL}
    reference = lines_of("test", "de", arguments)
    tag_tables.print_bleu("Control: multi-tag, with each corpus's tags", outputs, reference)
    tag_tables.print_lengths("Control: each seed's lengths, in words", outputs, reference)


if __name__ == "__main__":
    main()
