"""Priors from a sample: each system's agreement with the others, weighted by length."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from polyvote_streams.voting.agreement import agreements
from polyvote_streams.voting.means import Mean


def calibrated(sample: Iterable[tuple[str, Mapping[str, str]]], target: str) -> dict[str, float]:
    """Each system's prior, the best first. `sample` has source texts with their translations."""
    means: defaultdict[str, Mean] = defaultdict(lambda: Mean(0.0, 0.0))
    for source, texts in sample:
        if source.strip() and len(texts) > 2:
            for system, score in zip(texts, agreements(list(texts.values()), target), strict=True):
                means[system] = means[system].joined(score, len(source.strip().encode()))
    ranked = sorted(means.items(), key=lambda item: item[1].value, reverse=True)
    return {system: round(mean.value, 4) for system, mean in ranked}
