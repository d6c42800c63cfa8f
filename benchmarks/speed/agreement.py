"""Votes a second, beside sacrebleu's `sentence_score` on every pair, and beside fastchrf."""

import math
from collections.abc import Callable
from functools import partial
from itertools import permutations
from random import Random
from statistics import fmean

import fastchrf
from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from benchmarks.speed.bench import Bench
from benchmarks.speed.sentences import generated
from benchmarks.speed.timing import Measurements, timed
from polyvote_streams.voting.agreement import agreements

_BLEU = BLEU(smooth_method="add-k", smooth_value=1, effective_order=True)
_Vote = Callable[[list[str]], list[float]]


def measure(bench: Bench) -> Measurements:
    figures = {}
    for size, count in ((3, 1500), (20, 60)):
        votes = _votes(size, count)
        ours, theirs, chrf = math.inf, math.inf, math.inf
        for _ in range(5):
            seconds, values = _timed(partial(agreements, target="de"), votes)
            ours = min(ours, seconds)
            seconds, expected = _timed(_by_sacrebleu, votes)
            theirs = min(theirs, seconds)
            chrf = min(chrf, _timed(_by_fastchrf, votes)[0])
        if max(abs(value - right) for value, right in zip(values, expected, strict=True)) > 1e-9:
            raise SystemExit("the agreement differs from sacrebleu's")
        figures[f"agreement_vs_sacrebleu_{size}"] = theirs / ours
        figures[f"fastchrf_vs_sacrebleu_{size}"] = theirs / chrf
        figures[f"agreement_ms_{size}"] = ours / count * 1000
    return figures


def _votes(size: int, count: int) -> list[list[str]]:
    """Candidates of about 25 words. Each has a quarter of its words changed, and none is a copy."""
    random, texts = Random(0), generated(2 * count)
    vocabulary = " ".join(texts).split()
    votes = []
    for one, other in zip(texts[::2], texts[1::2], strict=True):
        candidates: dict[str, None] = {}
        while len(candidates) < size:
            words = f"{one} {other}".split()
            changed = (
                random.choice(vocabulary) if random.random() < 0.25 else word for word in words
            )
            candidates[" ".join(changed)] = None
        votes.append(list(candidates))
    return votes


def _timed(vote: _Vote, votes: list[list[str]]) -> tuple[float, list[float]]:
    Tokenizer13a.__call__.cache_clear()
    TokenizerRegexp.__call__.cache_clear()
    return timed(lambda: [value for candidates in votes for value in vote(candidates)])


def _by_sacrebleu(texts: list[str]) -> list[float]:
    """Each text's mean BLEU with the others, both ways round, from 0 to 1."""
    places = range(len(texts))
    score = {
        (one, other): _BLEU.sentence_score(texts[one], [texts[other]]).score
        for one, other in permutations(places, 2)
    }
    return [
        fmean(score[one, other] + score[other, one] for other in places if other != one) / 200
        for one in places
    ]


def _by_fastchrf(texts: list[str]) -> list[float]:
    return [fmean(row) for row in fastchrf.pairwise_chrf([texts], [texts])[0]]
