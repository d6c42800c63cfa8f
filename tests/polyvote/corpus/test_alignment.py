from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote._corpus import alignment
from polyvote._corpus.encoder import Encoded

SHAPES = [(1, 1), (1, 2), (2, 1), (1, 0), (0, 1)]


def encoded(sums, lengths):
    sums = np.array(sums, np.float32).reshape(-1, 64)
    return Encoded(sums, np.array(lengths, np.float32))


@given(st.lists(st.sampled_from(SHAPES), max_size=25))
def test_planted_links_are_found(shapes):
    """Each sentence is made of meanings that no other link has."""
    meanings = iter(np.eye(64))
    source, target, planted = [], [], []
    for a, b in shapes:
        halves = [next(meanings), next(meanings)]
        if a and b:
            planted.append(
                (range(len(source), len(source) + a), range(len(target), len(target) + b))
            )
        for side, count in ((source, a), (target, b)):
            side += [[], [sum(halves)], halves][count]
    found = alignment.best_links(*(encoded(s, [10 * v.sum() for v in s]) for s in (source, target)))
    assert [(link.source, link.target) for link in found] == planted
    assert [link.score for link in found] == pytest.approx([1] * len(planted))


@given(st.integers(0, 7), st.integers(0, 7), st.integers(0, 1000))
def test_no_other_links_have_a_higher_sum(rows, columns, seed):
    random = np.random.default_rng(seed)
    source, target = (encoded(random.random((n, 64)) ** 4, [9] * n) for n in (rows, columns))

    def gain(ours, theirs):
        a, b = source.sums[ours].sum(axis=0), target.sums[theirs].sum(axis=0)
        gap = np.log((9 * len(theirs) + 5) / (9 * len(ours) + 5))
        return a @ b / np.sqrt((a @ a) * (b @ b)) - alignment._cost(len(ours) + len(theirs), gap)

    @cache
    def best(i, j):
        ways = (
            best(i - a, j - b) + (gain(range(i - a, i), range(j - b, j)) if a and b else 0)
            for a, b in SHAPES
            if a <= i and b <= j
        )
        return max(ways, default=0)

    total = sum(gain(link.source, link.target) for link in alignment._search(source, target, 0))
    assert total == pytest.approx(best(rows, columns), abs=1e-5)
