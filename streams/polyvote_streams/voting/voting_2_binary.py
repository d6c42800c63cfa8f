"""Voting II Binary (Cuong 2019, section 3.2): Thompson sampling with Beta beliefs."""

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
class Voting2Binary(PaperPolicy):
    committee: int

    def draw(self, beliefs: Mapping[str, Belief], random: Random) -> Ballot:
        expertise = {
            system: random.betavariate(belief.successes + 1, belief.failures + 1)
            for system, belief in beliefs.items()
        }
        ranking = sorted(expertise, key=expertise.__getitem__, reverse=True)
        return Ballot(ranking, self.committee, expertise)

    def learn(self, belief: Belief, agreement: float, random: Random) -> Belief:
        """One Bernoulli trial, with the agreement as its chance of success."""
        if random.random() < agreement:
            return replace(belief, successes=belief.successes + 1)
        return replace(belief, failures=belief.failures + 1)

    def inherited(self, pooled: Belief) -> Belief:
        """The same share of successes, from fewer trials."""
        trials = pooled.successes + pooled.failures
        if trials <= MOST_INHERITED_SCORES:
            return pooled
        successes = round(MOST_INHERITED_SCORES * pooled.successes / trials)
        return replace(pooled, successes=successes, failures=MOST_INHERITED_SCORES - successes)

    def estimate(self, belief: Belief) -> Estimate:
        trials = belief.successes + belief.failures + 2
        mean = (belief.successes + 1) / trials
        return Estimate(mean, math.sqrt(mean * (1 - mean) / (trials + 1)))
