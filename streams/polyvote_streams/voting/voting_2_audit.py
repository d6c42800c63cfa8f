"""Voting II Audit: ask the best system alone, and spend the rest of the budget on audits.

An audit puts a request to all the contenders. It teaches which is best, which a committee of three
does poorly, and its winner is nearly that of Voting I. `committee` is the budget: the decodes that
a request may cost on average. Less is spent where the systems that it would buy are clearly worse.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from statistics import fmean

from polyvote_streams.voting import evidence, prices
from polyvote_streams.voting.policy import (
    Ballot,
    Belief,
    Estimate,
    Ledger,
    Lesson,
    Policy,
    RequestFacts,
)

# Two candidates always agree equally.
_FEWEST_SEATS = 3
# With too few contenders to fill those, only this share of the text is audited, to notice a change.
_WATCHED_SHARE = 0.25
# Each opening audit asks this share of the systems that the one before it asked.
_OPENING_DECAY = 0.85
# With priors, audits start as committees, and gain a seat after this many requests.
_REQUESTS_PER_SEAT = 10
# Spending above the budget, such as the opening's, is made up over about this many requests.
_REPAYMENT_REQUESTS = 300
# A lone candidate agrees fully with itself unless it is empty. Then two more are asked.
_IF_EMPTY = (0.5, 0.5)


@dataclass(frozen=True)
class Voting2Audit(Policy):
    committee: int
    max_decodes: int
    opening_requests: int = 10
    audit_share: float = 1 / 3  # the most of the systems that an audit asks, after the opening
    optimism: float = 2.0  # in standard deviations, when contenders are picked
    reach: float = 0.04  # a system this far behind the leader still wins some requests

    def plan(self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random) -> Ballot:
        scores = evidence.scores(beliefs, facts)
        known = [score.value for score in scores.values() if score.weight]
        typical = fmean(known) if known else 0.0
        corrections = {system: evidence.correction(belief) for system, belief in beliefs.items()}
        expertise = {
            system: (score.value if score.weight else typical) + corrections[system]
            for system, score in scores.items()
        }
        dear = prices.doublings(facts.costs)
        worth = {s: theta - prices.handicap(dear.get(s, 0.0)) for s, theta in expertise.items()}
        ranking = random.sample(list(beliefs), len(beliefs))
        ranking.sort(key=worth.__getitem__, reverse=True)

        # The benefit of the doubt.
        benefit = {
            s: self.optimism * evidence.uncertainty(max(scores[s].weight, b.feedback_bytes))
            for s, b in beliefs.items()
        }
        bar = expertise[ranking[0]] - self.reach
        contenders = sum(expertise[system] + benefit[system] >= bar for system in ranking)
        seats = self._seats(len(ranking), contenders, facts, random)
        if seats == 1:
            return Ballot(ranking, 1, expertise, _IF_EMPTY, corrections)

        ranking[1:] = sorted(ranking[1:], key=lambda s: worth[s] + benefit[s], reverse=True)
        doubts = []
        if dear and not (facts.is_feedback or self._is_opening(facts)):
            ranking[1:seats] = sorted(ranking[1:seats], key=lambda system: dear.get(system, 0.0))
            doubts = [prices.doubt(dear[system]) for system in ranking[2:seats] if system in dear]
        return Ballot(ranking, seats - len(doubts), expertise, doubts, corrections)

    def _is_opening(self, facts: RequestFacts) -> bool:
        return not facts.priors and facts.ledger.requests < self.opening_requests

    def _seats(self, systems: int, contenders: int, facts: RequestFacts, random: Random) -> int:
        if facts.is_feedback or systems <= self.committee:
            return systems
        requests, text_bytes = facts.ledger.requests, facts.ledger.text_bytes
        most = min(max(contenders, _FEWEST_SEATS), systems, self.max_decodes)
        audit = max(math.ceil(systems * self.audit_share), self.committee + 1, _FEWEST_SEATS)
        audit = min(audit, most)
        # A long text has more to gain from an audit, and more to teach.
        length = facts.text_bytes * (requests + 1) / (text_bytes + facts.text_bytes)
        if contenders < _FEWEST_SEATS <= audit:
            share = min(_WATCHED_SHARE, (self._allowance(facts.ledger) - 1) / (audit - 1))
            return audit if random.random() < length * share else 1
        if self._is_opening(facts):
            return min(max(math.ceil(systems * _OPENING_DECAY**requests), audit), most)
        if facts.priors:
            audit = min(audit, max(self.committee, _FEWEST_SEATS) + requests // _REQUESTS_PER_SEAT)
        spare = self._allowance(facts.ledger) - 1
        if audit <= self.committee or spare >= audit - 1:
            return audit
        return audit if random.random() < length * spare / (audit - 1) else 1

    def _allowance(self, ledger: Ledger) -> float:
        """The decodes that a request may cost now. No debt takes more than half of the audits."""
        saved = self.committee * ledger.requests - ledger.decodes
        allowance = self.committee + saved / (_REPAYMENT_REQUESTS + ledger.requests / 4)
        return max(allowance, (self.committee + 1) / 2)

    def spend(self, ledger: Ledger, facts: RequestFacts, decodes: int) -> Ledger:
        if facts.is_feedback:
            return Ledger(ledger.requests, ledger.text_bytes, ledger.decodes + decodes)
        text_bytes = ledger.text_bytes + facts.text_bytes
        return Ledger(ledger.requests + 1, text_bytes, ledger.decodes + decodes)

    def study(
        self, beliefs: Mapping[str, Belief], ballot: Ballot, lesson: Lesson, random: Random
    ) -> dict[str, Belief]:
        return evidence.after_lesson(beliefs, lesson) if lesson.agreement else {}

    def estimate(self, belief: Belief) -> Estimate | None:
        """From the task's own evidence: priors belong to the file."""
        if not (evidence_bytes := max(belief.audit_bytes, belief.feedback_bytes)):
            return None
        expertise = belief.audit_score + evidence.correction(belief)
        return Estimate(expertise, evidence.uncertainty(evidence_bytes))
