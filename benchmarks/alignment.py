"""Measure the aligner on articles whose sentences were dropped and merged at random.

Each side is damaged on its own. A true pair is a largest group of lines that share sentences,
so some are 2-2 or larger, and cannot be found. Only a pair with exactly those lines counts.
"""

import argparse
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

from benchmarks.ntrex import half_of, read_articles
from polyvote._corpus.alignment import best_links, joined
from polyvote._corpus.defaults import DEFAULT_THRESHOLD
from polyvote._corpus.encoder import Encoded, Encoder

DROPPED = 0.1
# The chance that a line is joined to the next. At 0.05 a tenth of each side's sentences are merged.
JOINS = (0.05, 0.1)
THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7)


def damaged(count: int, joins: float, random: Random) -> list[list[int]]:
    """The sentences that each line holds."""
    lines: list[list[int]] = []
    for sentence in range(count):
        if random.random() < DROPPED:
            continue
        if lines and len(lines[-1]) == 1 and random.random() < joins:
            lines[-1].append(sentence)
        else:
            lines.append([sentence])
    return lines


def true_pairs(source: list[list[int]], target: list[list[int]]) -> set[tuple[range, range]]:
    """The groups of source and target lines that share sentences."""
    line_of = {sentence: place for place, line in enumerate(target) for sentence in line}
    pairs: list[tuple[range, range]] = []
    for row, line in enumerate(source):
        for column in (line_of[sentence] for sentence in line if sentence in line_of):
            first_row, first_column = row, column
            if pairs and (row in pairs[-1][0] or column in pairs[-1][1]):
                rows, columns = pairs.pop()
                first_row, first_column = rows.start, columns.start
            pairs.append((range(first_row, row + 1), range(first_column, column + 1)))
    return set(pairs)


def remembering(encoder: Encoder, texts: list[str]):
    """An encoding function that remembers each line, since most come again with every seed."""
    sums, lengths = {}, {}

    def learn(lines: list[str]) -> None:
        encoded = encoder.encode(lines)
        sums.update(zip(lines, encoded.sums, strict=True))
        lengths.update(zip(lines, encoded.lengths, strict=True))

    def encode(lines: list[str]) -> Encoded:
        if new := [line for line in lines if line not in sums]:
            learn(new)
        return Encoded(
            np.array([sums[line] for line in lines]), np.array([lengths[line] for line in lines])
        )

    learn(texts)
    return encode


def cases(articles, language, joins, seeds, encode):
    """Each article's two encoded sides, and its true pairs."""
    for seed in seeds:
        random = Random(seed)
        for both in zip(articles("en"), articles(language), strict=True):
            sides = [damaged(len(sentences), joins, random) for sentences in both]
            source, target = (
                encode([joined([sentences[place] for place in line], tag) for line in side])
                for side, sentences, tag in zip(sides, both, ("en", language), strict=True)
            )
            yield source, target, true_pairs(*sides)


def scores(trials, threshold: float) -> tuple[float, float, float]:
    """Precision, recall and F1 of the links that reach the threshold."""
    counts: Counter[str] = Counter()
    for links, truth in trials:
        found = {(link.source, link.target) for link in links if link.score >= threshold}
        counts.update(right=len(found & truth), found=len(found), true=len(truth))
    right, found, true = counts["right"], counts["found"], counts["true"]
    return right / found, right / true, 2 * right / (found + true)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--half", choices=["fitted", "held-out"], default="held-out")
    arguments = parser.parse_args()

    @cache
    def articles(language: str) -> list[list[str]]:
        return half_of(read_articles(arguments.articles, language), arguments.half)

    texts = [line for tag in ("en", "de", "ja") for lines in articles(tag) for line in lines]
    encode = remembering(Encoder(), texts)
    print("pair   joins  precision  recall  F1     larger  unrelated kept  F1 at", *THRESHOLDS)
    for language in ("de", "ja"):
        for joins in JOINS:
            made = list(cases(articles, language, joins, range(arguments.seeds), encode))
            trials = [(best_links(source, target), truth) for source, target, truth in made]
            # Each article against the translation of the next, where no pair is right.
            strays = [
                link.score >= DEFAULT_THRESHOLD
                for (source, _, _), (_, target, _) in zip(made, made[1:] + made[:1], strict=True)
                for link in best_links(source, target)
            ]
            kept = sum(strays) / sum(len(source.lengths) for source, _, _ in made)
            larger = fmean(
                len(rows) + len(columns) > 3 for _, _, truth in made for rows, columns in truth
            )
            precision, recall, f1 = scores(trials, DEFAULT_THRESHOLD)
            print(
                f"en:{language}  {joins:<5}  {precision:<9.3f}  {recall:.3f}   {f1:.3f} ",
                f"{larger:<6.3f}  {kept:<14.3f} ",
                *(f"{scores(trials, threshold)[2]:.3f}" for threshold in THRESHOLDS),
                flush=True,
            )


if __name__ == "__main__":
    main()
