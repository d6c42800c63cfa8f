"""What every policy is told and what it offers, and the rule that picks the winner."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from random import Random
from typing import ClassVar, NamedTuple

from msgspec import Struct

# What other tasks learned counts as no more scores than this, so that a task can overturn it.
MOST_INHERITED_SCORES = 30


class Belief(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a task knows of one system. Each policy keeps its own fields, and leaves the rest."""

    asked: int = 0
    chosen: int = 0
    scores: int = 0
    mean: float = 0.0
    squared_deviations: float = 0.0
    successes: int = 0
    failures: int = 0
    audit_bytes: float = 0.0
    audit_score: float = 0.0
    feedback_bytes: float = 0.0
    feedback_correction: float = 0.0
    confidence_bytes: float = 0.0
    log_confidence: float = 0.0
    checks: float = 0.0
    warned_share: float = 0.0
    judged_audits: float = 0.0
    judged_score: float = 0.0
    judged_variance: float = 0.0


class Ledger(Struct, frozen=True, omit_defaults=True, gc=False):
    """What a policy with a budget has served and spent, for one task and pair."""

    requests: int = 0
    text_bytes: int = 0
    decodes: int = 0
    # The requests that had two candidates or more, and the mean agreement of their winners.
    comparisons: int = 0
    agreement: float = 0.0
    # With a judge: what is left of each budget, or is owed if it is below 0.
    requests_with_judge: int = 0
    spare_decodes: float = 0.0
    spare_judgements: float = 0.0
    # The requests whose winner was judged, and the mean of those scores.
    scored: int = 0
    score: float = 0.0


class Spending(NamedTuple):
    """What one request took, and its winner's agreement and score, where it has them."""

    decodes: int
    judgements: int
    agreement: float | None
    score: float | None


class RequestFacts(NamedTuple):
    """What a policy may know of a request, besides its beliefs."""

    text_bytes: int = 0
    ledger: Ledger = Ledger()
    priors: Mapping[str, float] = {}
    reference_scores: Mapping[str, float] = {}
    costs: Mapping[str, float] = {}
    is_feedback: bool = False
    judge_scores: Mapping[str, float] = {}
    prices: Mapping[str, float] = {}
    # About how much text is before it in its round, whose lessons the beliefs do not have yet.
    unlearned_bytes: float = 0.0

    @property
    def systems(self) -> int:
        """How many serve the pair."""
        return len(self.costs)


class Ballot(NamedTuple):
    """The first `committee` systems of `ranking` are asked; the others stand by, in order.

    Once those have answered, one more is asked for each of `doubts` that is above their best
    agreement. `corrections` and `margins` are what references have shown: how much to add to a
    system's agreement, and how far its expertise may be below the best if it is still to win.

    If it `is_judged`, the candidates then go to the judge, which has taught `judged_expertise`.
    `chances` are the probabilities with which a judge's committee was drawn. A rival's is that of
    its seat, times the `audit_chance`.
    """

    ranking: list[str]
    committee: int
    expertise: Mapping[str, float]
    doubts: Sequence[float] = ()
    corrections: Mapping[str, float] = {}
    margins: Mapping[str, float] = {}
    is_judged: bool = False
    judged_expertise: Mapping[str, float] = {}
    chances: Mapping[str, float] = {}
    audit_chance: float | None = None


class Lesson(NamedTuple):
    """One election's candidates, compared. A lone one has no `agreement` or `similarities`.

    `similarities` has its rows in the order of `answered`. `warned` are those with a warning that
    another avoided. For feedback, `closeness` is each one's similarity to the trusted translation.
    `scores` are the judge's, for those that it has judged.
    """

    facts: RequestFacts
    answered: Sequence[str]
    warned: Collection[str]
    confidences: Mapping[str, float]
    agreement: Mapping[str, float] = {}
    similarities: Sequence[Sequence[float]] = ()
    closeness: Mapping[str, float] | None = None
    scores: Mapping[str, float] = {}


class Estimate(NamedTuple):
    """A system's expected expertise, and the standard deviation of that belief."""

    expertise: float
    uncertainty: float | None


class Policy(ABC):
    # One that does not learn draws nothing at random either, and has no use for feedback.
    learns: ClassVar[bool] = True

    @abstractmethod
    def plan(self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random) -> Ballot:
        """Rank the systems of `beliefs`, which come in the file's order."""

    @abstractmethod
    def fewest_seats(self, costs: Mapping[str, float]) -> int:
        """How many of the systems with these costs a ballot asks at least."""

    @abstractmethod
    def study(
        self, beliefs: Mapping[str, Belief], ballot: Ballot, lesson: Lesson, random: Random
    ) -> dict[str, Belief]:
        """Return the beliefs that the lesson changes."""

    @abstractmethod
    def estimates(self, beliefs: Mapping[str, Belief]) -> dict[str, Estimate]:
        """What is believed of each system, for people to see. It leaves out the unknown."""

    def forecast(
        self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random
    ) -> list[str]:
        """The systems that `plan` will probably ask, given the same draws and later beliefs."""
        ballot = self.plan(beliefs, facts, random)
        return ballot.ranking[: ballot.committee]

    def brought_up_to_date(
        self, ballot: Ballot, beliefs: Mapping[str, Belief], facts: RequestFacts
    ) -> Ballot:
        """The ballot to `choose` by, given what its round has taught since it was drawn."""
        return ballot

    def choose(self, eligible: Sequence[str], ballot: Ballot, lesson: Lesson) -> str:
        """Pick the winner among the `eligible` candidates, which come in the file's order."""
        agreement = {system: lesson.agreement.get(system, 0.0) for system in eligible}
        return winner(agreement, ballot.expertise)

    def inherited(self, pooled: Belief) -> Belief:
        """The belief that a new task starts with, given that of the pool."""
        return pooled

    def spend(self, ledger: Ledger, facts: RequestFacts, spending: Spending) -> Ledger:
        """The ledger after a request."""
        return ledger


class PaperPolicy(Policy):
    """Draws from beliefs alone, and learns from one score for each system that answered."""

    committee: int

    @abstractmethod
    def draw(self, beliefs: Mapping[str, Belief], random: Random) -> Ballot: ...

    @abstractmethod
    def learn(self, belief: Belief, agreement: float, random: Random) -> Belief: ...

    @abstractmethod
    def estimate(self, belief: Belief) -> Estimate | None: ...

    def estimates(self, beliefs: Mapping[str, Belief]) -> dict[str, Estimate]:
        found = {system: self.estimate(belief) for system, belief in beliefs.items()}
        return {system: estimate for system, estimate in found.items() if estimate}

    def plan(self, beliefs: Mapping[str, Belief], facts: RequestFacts, random: Random) -> Ballot:
        ballot = self.draw(beliefs, random)
        return ballot._replace(committee=len(beliefs)) if facts.is_feedback else ballot

    def fewest_seats(self, costs: Mapping[str, float]) -> int:
        return min(self.committee, len(costs))

    def study(
        self, beliefs: Mapping[str, Belief], ballot: Ballot, lesson: Lesson, random: Random
    ) -> dict[str, Belief]:
        measured = lesson.closeness or lesson.agreement
        # Nothing is warned with `protect = false`, which is the paper.
        scores = {
            system: 0.0 if system in lesson.warned else measured[system] for system in measured
        }
        return {
            system: self.learn(beliefs[system], scores[system], random)
            for system in ballot.ranking
            if system in scores
        }


def winner(agreement: Mapping[str, float], expertise: Mapping[str, float]) -> str:
    """The highest agreement + θ. Ties go to the higher θ, then to the earlier in `agreement`."""

    def standing(system: str) -> tuple[float, float]:
        theta = expertise.get(system, 0.0)
        return agreement[system] + theta, theta

    return max(agreement, key=standing)
