"""Measure `corpus check` on true pairs, and on pairs that were spoiled in a known way."""

import argparse
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random

from benchmarks.ntrex import half_of, read_articles
from polyvote._corpus.alignment import joined
from polyvote._corpus.encoder import Encoder
from polyvote._corpus.equivalence import default_threshold, score_pairs
from polyvote_schemas.languages import Pair

CLEAN = "none"


def without_a_clause(text: str, random: Random) -> str | None:
    """Remove a stretch between commas that is 20% to 60% of the text."""
    clauses = re.split(r"(?<=, )|(?<=、)", text)
    fitting = [
        place for place, clause in enumerate(clauses) if 0.2 <= len(clause) / len(text) <= 0.6
    ]
    if not fitting:
        return None
    del clauses[random.choice(fitting)]
    return "".join(clauses)


def cases(folder: Path, language: str, half: str, random: Random, each: int):
    """(damage, source, target): `each` of every damage, and as many clean pairs as all of those."""
    made: dict[str, list[tuple[str, str]]] = {}
    sides = (half_of(read_articles(folder, tag), half) for tag in ("en", language))
    for sources, targets in zip(*sides, strict=True):
        for (source, target), following in pairwise(zip(sources, targets, strict=True)):
            for damage, pair in {
                CLEAN: (source, target),
                "clause omitted": (source, without_a_clause(target, random)),
                "clause added": (without_a_clause(source, random), target),
                "sentence omitted": (joined([source, following[0]], "en"), target),
                "sentence added": (source, joined([target, following[1]], language)),
                "next sentence": (source, following[1]),
            }.items():
                if all(pair):
                    made.setdefault(damage, []).append(pair)
    drawn = []
    for damage, pairs in made.items():
        count = each * (len(made) - 1) if damage == CLEAN else each
        drawn += [(damage, *pair) for pair in random.sample(pairs, count)]
    return drawn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--each", type=int, default=150, help="pairs for each kind of damage")
    parser.add_argument("--half", choices=["fitted", "held-out"], default="held-out")
    arguments = parser.parse_args()
    encoder, random = Encoder(), Random(0)
    for language in ("de", "ja"):
        made = cases(arguments.articles, language, arguments.half, random, arguments.each)
        random.shuffle(made)
        threshold = default_threshold(Pair("en", language))
        scored = score_pairs(((source, target) for _, source, target in made), encoder, threshold)
        flaws: dict[str, Counter[str | None]] = {}
        for (damage, _, _), pair in zip(made, scored, strict=True):
            flaws.setdefault(damage, Counter())[pair.flaw] += 1
        for damage, counts in sorted(flaws.items()):
            shares = {
                flaw: f"{count / counts.total():.1%}"
                for flaw, count in counts.most_common()
                if flaw
            }
            flagged = 1 - counts[None] / counts.total()
            print(f"en:{language}  {damage:<17} flagged {flagged:6.1%}  {shares}", flush=True)


if __name__ == "__main__":
    main()
