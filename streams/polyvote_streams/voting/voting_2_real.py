"""Voting II Real (Cuong 2019, section 3.2): Thompson sampling with Gaussian beliefs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from msgspec.structs import replace

from polyvote_streams.voting.policy import (
    MOST_INHERITED_SCORES,
    Ballot,
    Belief,
    Estimate,
    PaperPolicy,
)


@dataclass(frozen=True)
class Voting2Real(PaperPolicy):
    committee: int

    def draw(self, beliefs: Mapping[str, Belief], random: Random) -> Ballot:
        expertise = {
            system: belief.mean + (_standard_error(belief) or 0.0) * random.gauss()
            for system, belief in beliefs.items()
        }
        # Fewer than two scores give no variance to draw from, so those systems go first.
        untried = [system for system, belief in beliefs.items() if belief.scores < 2]
        random.shuffle(untried)
        tried = [system for system, belief in beliefs.items() if belief.scores >= 2]
        tried.sort(key=expertise.__getitem__, reverse=True)
        return Ballot(untried + tried, self.committee, expertise)

    def learn(self, belief: Belief, agreement: float, random: Random) -> Belief:
        """Welford's update of the mean and variance."""
        scores = belief.scores + 1
        mean = belief.mean + (agreement - belief.mean) / scores
        deviations = belief.squared_deviations + (agreement - belief.mean) * (agreement - mean)
        return replace(belief, scores=scores, mean=mean, squared_deviations=deviations)

    def inherited(self, pooled: Belief) -> Belief:
        """The same mean and variance, from fewer scores."""
        if pooled.scores <= MOST_INHERITED_SCORES:
            return pooled
        deviations = pooled.squared_deviations * (MOST_INHERITED_SCORES - 1) / (pooled.scores - 1)
        return replace(pooled, scores=MOST_INHERITED_SCORES, squared_deviations=deviations)

    def estimate(self, belief: Belief) -> Estimate | None:
        return Estimate(belief.mean, _standard_error(belief)) if belief.scores else None


def _standard_error(belief: Belief) -> float | None:
    if belief.scores < 2:
        return None
    return math.sqrt(belief.squared_deviations / (belief.scores - 1) / belief.scores)
