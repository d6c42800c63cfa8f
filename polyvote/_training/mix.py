"""A recipe's corpora as tagged examples: those to learn from, and those held out."""

import heapq
import logging
import random
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polyvote._corpus.recipe import Recipe
from polyvote._corpus.tags import tags_of
from polyvote._training.settings import Settings
from polyvote._training.vocabulary import TrainingExample, Vocabulary
from polyvote_schemas.errors import UsageError

_log = logging.getLogger("polyvote")
# Examples are sorted by length only within a stretch, so batches differ from epoch to epoch.
_STRETCH = 4096


Minibatch = list[TrainingExample]


class Mix(NamedTuple):
    training: list[TrainingExample]
    validation: list[TrainingExample]


def read_mix(recipe: Recipe, settings: Settings, vocabulary: Vocabulary) -> Mix:
    """Read every corpus, and log how many of its pairs are used or left out, and why."""
    held_out = {name: _held_out(recipe, name, settings) for name in settings.validate_on}
    # Either side may come again in another corpus: a target as a back-translation's, say.
    unseen = {text for pairs in held_out.values() for pair in pairs for text in pair}
    mix = Mix([], [])
    for name in recipe.corpora:
        tags = tags_of(recipe, name)
        counts = Counter[str]()
        for source, target in recipe.pairs_of(name):
            example = vocabulary.example(source, target, tags)
            if example is None:
                counts["with characters that the model cannot write"] += 1
            elif example.length > settings.max_tokens:
                counts["longer than max_tokens"] += 1
            elif source not in unseen and target not in unseen:
                counts["to learn from"] += 1
                mix.training.append(example)
            elif (source, target) in held_out.get(name, ()):
                counts["held out"] += 1
                held_out[name].remove((source, target))
                mix.validation.append(example)
            else:
                counts["that repeat held-out text"] += 1
        summary = ", ".join(f"{count} {kind}" for kind, count in counts.most_common()) or "none"
        if not counts["to learn from"]:
            raise UsageError(f"corpora.{name}: has no pair to learn from; its pairs: {summary}")
        _log.info("%s: %s", " ".join([name, *tags]), summary)
    if not mix.validation:
        raise UsageError(
            f"training.validate_on: too few usable pairs in {', '.join(held_out)}; "
            "at most one in ten is held out"
        )
    return mix


def _held_out(recipe: Recipe, name: str, settings: Settings) -> set[tuple[str, str]]:
    """The pairs of a corpus to validate on.

    A hash of the text picks them, so that runs with other seeds or schemes can be compared.
    """
    size = min(settings.validation_pairs, sum(1 for _ in recipe.pairs_of(name)) // 10)
    return set(heapq.nsmallest(size, recipe.pairs_of(name), key=_hash_of_source))


def _hash_of_source(pair: tuple[str, str]) -> int:
    source, _ = pair
    return zlib.crc32(source.encode())


def epoch(examples: Sequence[TrainingExample], batch_tokens: int, seed: str) -> list[Minibatch]:
    """Every example once. The same seed gives the same batches, which resumption relies on."""
    rng = random.Random(seed)
    shuffled = rng.sample(examples, len(examples))
    batches: list[Minibatch] = []
    for start in range(0, len(shuffled), _STRETCH):
        batches += batches_of(shuffled[start : start + _STRETCH], batch_tokens)
    rng.shuffle(batches)
    return batches


def batches_of(examples: Sequence[TrainingExample], batch_tokens: int) -> Iterator[Minibatch]:
    """Examples of like length, whose longer side holds at most `batch_tokens` once padded."""
    batch: Minibatch = []
    for example in sorted(examples, key=lambda example: example.length):
        if batch and (len(batch) + 1) * example.length > batch_tokens:
            yield batch
            batch = []
        batch.append(example)
    if batch:
        yield batch
