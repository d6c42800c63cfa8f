"""Voting II Audit: ask the best system alone, and spend the rest of the budget on audits.

An audit puts a request to the contenders. It teaches which is best, which a committee of three does
poorly, and its winner is nearly that of Voting I. `committee` is the budget: the decodes that a
request may cost on average. Less is spent where the systems that it would buy are clearly worse.
With a judge, `judged_audit` takes over. `docs/voting.md` describes both.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import Any, NamedTuple

from polyvote_streams.voting import budget, evidence
from polyvote_streams.voting.policy import (
    Ballot,
    Belief,
    Estimate,
    Ledger,
    Lesson,
    Policy,
    RequestFacts,
    Spending,
    winner,
)
from polyvote_streams.voting.standings import Standing, standings

# Two candidates always agree equally.
_FEWEST_SEATS = 3
# With too few contenders to fill those, only this share of the text is audited, to notice a change.
_WATCHED_SHARE = 0.25
# The budget is at most this share of asking every system, so that three systems save decodes too.
_MOST_SHARE_OF_ALL = 0.75
# The opening has a request for every two systems, within these bounds. Among some twenty systems,
# a fixed opening scores lower.
SHORTEST_OPENING = 4
_LONGEST_OPENING = 10
# Each opening audit asks this share of the systems that the one before it asked.
_OPENING_DECAY = 0.85
# With priors, audits start as committees, and gain a seat after this many requests.
_REQUESTS_PER_SEAT = 10
# A lone candidate agrees fully with itself, unless it has a fault. Then two more are asked.
_IF_FAULTY = (0.5, 0.5)
# The most that a candidate loses for being less sure than another, in nats a token. It decides a
# task's first requests, before expertise can.
_MOST_LOSS_BY_CONFIDENCE = 0.1
# Every request of a round has the same outlook, and this many tasks may take turns.
_OUTLOOKS_REMEMBERED = 512


class _Outlook(NamedTuple):
    """What beliefs make of the systems, before any request's draws."""

    standing: dict[str, Standing]
    handicaps: dict[str, float]
    # Expertise, less the handicap of the system's cost.
    worth: dict[str, float]
    # The ballot of a leader that answers alone, with no ranking yet.
    lone: Ballot


@dataclass(frozen=True)
class Voting2Audit(Policy):
    committee: float
    max_decodes: int
    audit_seats: int = 9  # or one more than the committee, if that is more
    optimism: float = 2.0  # the benefit of the doubt, in standard deviations
    reach: float = 0.08  # a system this far behind the leader still wins some requests

    def plan(self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random) -> Ballot:
        standing, handicaps, worth, lone = self._outlook(beliefs, facts)
        leader, *others = _best_first(_in_order_of_ties(facts, random), worth)
        if facts.systems == 2:
            is_audit = facts.is_feedback or self._can_compare_confidence(beliefs, facts)
            if is_audit and self.max_decodes > 1:
                return lone._replace(ranking=[leader, *others], committee=2, doubts=())
            return lone._replace(ranking=[leader, *others])

        hopes = {name: self._hope(each, facts) for name, each in standing.items()}
        within_reach = lone.expertise[leader] - self.reach
        contenders = sum(hope >= within_reach for hope in hopes.values())
        seats = self._audit_size(contenders, facts)
        if seats == 1 or random.random() >= self._audit_chance(seats, contenders, facts):
            return lone._replace(ranking=[leader, *others])

        rivals = _best_first(others, {name: hopes[name] - handicaps[name] for name in others})
        audit = lone._replace(ranking=[leader, *rivals], committee=seats, doubts=())
        is_thrifty = not (facts.is_feedback or self._is_opening(facts))
        return budget.with_dear_seats_in_doubt(audit, facts.costs) if is_thrifty else audit

    def fewest_seats(self, costs: Mapping[str, float]) -> int:
        # An audit may spare a dear system.
        asks_all = 2 < len(costs) < self.committee and len(set(costs.values())) == 1
        return len(costs) if asks_all else 1

    def forecast(
        self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random
    ) -> list[str]:
        """All, in an audit that seats all with no benefit of the doubt. Or else only the leader.

        The leader is in every ballot, whereas rivals take each other's seats.
        """
        ballot = replace(self, optimism=0).plan(beliefs, facts, random)
        return ballot.ranking if ballot.committee == len(beliefs) else ballot.ranking[:1]

    def _outlook(self, beliefs: Mapping[str, Belief], facts: RequestFacts) -> _Outlook:
        tables = (beliefs, facts.priors, facts.reference_scores, facts.costs)
        items = [tuple(table.items()) for table in tables]
        return self._outlook_of(facts.ledger, facts.is_feedback, *items)

    # It keeps only numbers, and a policy is no more than that.
    @lru_cache(_OUTLOOKS_REMEMBERED)  # noqa: B019
    def _outlook_of(self, ledger: Ledger, is_feedback: bool, *tables: Any) -> _Outlook:
        beliefs, priors, reference_scores, costs = map(dict, tables)
        facts = RequestFacts(0, ledger, priors, reference_scores, costs, is_feedback)
        standing = standings(beliefs, facts)
        handicaps = self.handicaps(facts)
        worth = {name: each.expertise - handicaps[name] for name, each in standing.items()}
        return _Outlook(standing, handicaps, worth, self._lone_ballot(standing))

    def handicaps(self, facts: RequestFacts) -> dict[str, float]:
        if self.committee == 1 and (facts.reference_scores or facts.judge_scores):
            # The user has asked for the best system alone, whatever it costs.
            return dict.fromkeys(facts.costs, 0.0)
        return budget.handicaps(facts.costs)

    def _lone_ballot(self, standing: Mapping[str, Standing]) -> Ballot:
        return Ballot(
            ranking=[],
            committee=1,
            expertise={name: each.expertise for name, each in standing.items()},
            doubts=_IF_FAULTY,
            corrections={name: each.correction for name, each in standing.items()},
            margins={
                name: self.optimism * each.reference_uncertainty for name, each in standing.items()
            },
        )

    def _hope(self, standing: Standing, facts: RequestFacts) -> float:
        """The expertise that a system may yet turn out to have. Feedback doubts what audits say.

        The round's earlier audits will narrow the doubt, whatever they show. Counting them now lets
        a weak system drop out of a long round as soon as it would out of short ones.
        """
        if facts.is_feedback:
            return standing.expertise + self.optimism * standing.reference_uncertainty
        return standing.expertise + self.optimism * standing.uncertainty_after(
            facts.unlearned_bytes
        )

    def _is_opening(self, facts: RequestFacts) -> bool:
        knows_nothing = not (facts.priors or facts.reference_scores)
        length = min(max(facts.systems // 2, SHORTEST_OPENING), _LONGEST_OPENING)
        return knows_nothing and facts.ledger.requests < length

    def _can_compare_confidence(self, beliefs: Mapping[str, Belief], facts: RequestFacts) -> bool:
        """Agreement cannot part two systems, but confidence may, if all that were asked have it."""
        known = [belief.confidence_bytes for belief in beliefs.values() if belief.asked]
        is_early = facts.ledger.requests < _LONGEST_OPENING and not facts.reference_scores
        return is_early and bool(known) and all(known)

    def _audit_size(self, contenders: int, facts: RequestFacts) -> int:
        systems, requests = facts.systems, facts.ledger.requests
        if systems < self.committee:
            return min(systems, self.max_decodes)
        committee = math.ceil(self.committee)
        usual = max(self.audit_seats, committee + 1)
        if facts.is_feedback:
            wanted = systems
        elif self._is_opening(facts):
            wanted = max(usual, math.ceil(systems * _OPENING_DECAY**requests))
        elif facts.priors:
            wanted = min(usual, max(committee, _FEWEST_SEATS) + requests // _REQUESTS_PER_SEAT)
        else:
            wanted = usual
        return min(wanted, max(contenders, _FEWEST_SEATS), systems, self.max_decodes)

    def _audit_chance(self, seats: int, contenders: int, facts: RequestFacts) -> float:
        if facts.is_feedback or facts.systems < self.committee:
            return 1.0
        decodes = min(self.committee, _MOST_SHARE_OF_ALL * facts.systems)
        share = budget.affordable_share(decodes, seats, facts.ledger)
        if contenders < min(_FEWEST_SEATS, seats):
            return budget.relative_length(facts) * min(share, _WATCHED_SHARE)
        if self._is_opening(facts) or seats <= decodes or share >= 1:
            return 1.0
        return budget.relative_length(facts) * share

    def brought_up_to_date(
        self, ballot: Ballot, beliefs: Mapping[str, Belief], facts: RequestFacts
    ) -> Ballot:
        latest = self._lone_ballot(standings(beliefs, facts))
        return ballot._replace(
            expertise=latest.expertise, corrections=latest.corrections, margins=latest.margins
        )

    def choose(self, eligible: Sequence[str], ballot: Ballot, lesson: Lesson) -> str:
        """References rule out whom they can. Then agreement, expertise and confidence decide."""
        best = max(ballot.expertise[system] for system in eligible)
        plausible = [
            name for name in eligible if best - ballot.expertise[name] <= ballot.margins[name]
        ]
        losses = _losses_by_confidence(plausible, lesson)
        merits = {
            name: lesson.agreement.get(name, 0.0) + ballot.corrections[name] - losses.get(name, 0.0)
            for name in plausible
        }
        return winner(merits, ballot.expertise)

    def study(
        self, beliefs: Mapping[str, Belief], ballot: Ballot, lesson: Lesson, random: Random
    ) -> dict[str, Belief]:
        if ballot.committee == 1:
            # Any others came in because the leader erred, so they are no fair comparison.
            leader = min(lesson.answered, key=ballot.ranking.index)
            learned = evidence.after_checks(beliefs, [leader], lesson)
            return evidence.after_first_confidence(learned, leader, lesson)
        learned = evidence.after_checks(beliefs, lesson.answered, lesson)
        learned = evidence.after_audit(learned, lesson)
        learned = evidence.after_confidences(learned, lesson)
        return evidence.after_feedback(learned, lesson)

    def spend(self, ledger: Ledger, facts: RequestFacts, spending: Spending) -> Ledger:
        return budget.spent(ledger, facts, spending)

    def inherited(self, pooled: Belief) -> Belief:
        return evidence.inherited(pooled)

    def estimates(self, beliefs: Mapping[str, Belief]) -> dict[str, Estimate]:
        """From the task's own evidence: priors and reference scores belong to the file."""
        return {
            system: Estimate(standing.expertise, standing.uncertainty)
            for system, standing in standings(beliefs, RequestFacts()).items()
            if standing.audit_bytes or standing.reference_bytes
        }


def _in_order_of_ties(facts: RequestFacts, random: Random) -> list[str]:
    """The cheaper first, then at random. Two keep the file's order, so that one of them leads."""
    systems = list(facts.costs)
    if len(systems) > 2:
        systems = random.sample(systems, len(systems))
    if facts.prices:
        systems.sort(key=lambda system: facts.prices.get(system, 0.0))
    return systems


def _best_first(systems: Sequence[str], worth: Mapping[str, float]) -> list[str]:
    return sorted(systems, key=worth.__getitem__, reverse=True)


def _losses_by_confidence(systems: Sequence[str], lesson: Lesson) -> dict[str, float]:
    """How much less sure each candidate is than the surest. One with no confidence loses none."""
    levels = {
        system: evidence.log_confidence(lesson.confidences[system])
        for system in systems
        if system in lesson.confidences
    }
    surest = max(levels.values(), default=0.0)
    return {name: min(surest - level, _MOST_LOSS_BY_CONFIDENCE) for name, level in levels.items()}
