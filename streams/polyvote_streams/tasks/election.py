"""The vote on one request: whom to ask, when that is enough, who won, and what it teaches.

Feedback is an election too, in which the trusted translation judges the candidates.
"""

from random import Random
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Candidate, Failure
from polyvote_schemas.work import Outcome
from polyvote_streams.tasks.health import Health
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import Knowledge
from polyvote_streams.voting.agreement import mean_similarities
from polyvote_streams.voting.policy import Lesson, winner
from polyvote_text.words import words_of

_TOO_LATE = Failure("deadline_exceeded", "no answer before the request's deadline", retryable=True)


class Verdict(NamedTuple):
    """How a request ended: with the winner's text, or with an error."""

    text: str | None = None
    system: str | None = None
    agreement: float | None = None
    candidates: tuple[Candidate, ...] = ()
    error: Failure | None = None


class Election:
    """One request's vote. Call `fill_committee` and `record` until none is awaited."""

    def __init__(
        self, rules: Rules, pair: Pair, entry: Entry, knowledge: Knowledge, random: Random
    ) -> None:
        self.pair = pair
        self.awaited: set[str] = set()
        self._rules = rules
        self._random = random
        self._trusted = entry.translation
        self._format = entry.format
        self._systems = rules.systems_by_pair[pair]
        self._facts = rules.facts_of(pair, entry, knowledge.frozen_ledger)
        beliefs = knowledge.at_round_start(self._systems)
        self._ballot = rules.policy.plan(beliefs, self._facts, random)
        self._committee = self._ballot.committee
        self._doubts = self._ballot.doubts
        self._texts: dict[str, str] = {}
        self._repaired: set[str] = set()
        self._failures: dict[str, Failure] = {}
        self._is_overdue = False

    def fill_committee(self, health: Health) -> list[str]:
        """Return the systems to ask now. Once none is awaited after this, the vote is over."""
        if self._doubts and len(self._texts) == self._committee:
            self._widen_if_in_doubt()
        most = min(self._committee, self._rules.max_decodes - len(self._failures))
        seats = most - len(self._texts) - len(self.awaited)
        if seats <= 0 or self._is_overdue:
            return []
        unasked = [system for system in self._ballot.ranking if not self._has_asked(system)]
        called = [system for system in unasked if not health.is_resting(system)][:seats]
        if not (called or self._texts or self.awaited):
            # A system that has been erring is still a better chance than none.
            called = [system for system in unasked if not health.is_silent(system)][:seats]
        self.awaited.update(called)
        return called

    def _widen_if_in_doubt(self) -> None:
        """Add a seat for each of the ballot's doubts that is above the best agreement."""
        texts = list(self._texts.values())
        if len(texts) > 1:
            best = max(mean_similarities(self._similarities(texts)))
        elif texts[0].strip() and not self._repaired:
            best = 1.0
        else:
            best = 0.0
        for doubt in self._doubts:
            if best < doubt:
                self._committee += 1
        self._doubts = ()

    def _has_asked(self, system: str) -> bool:
        return system in self.awaited or system in self._texts or system in self._failures

    def record(self, system: str, outcome: Outcome, repaired: bool = False) -> None:
        self.awaited.remove(system)
        if isinstance(outcome, Failure):
            self._failures[system] = outcome
        else:
            self._texts[system] = outcome
            if repaired and self._rules.voting.protect:
                self._repaired.add(system)

    def cut_short(self) -> None:
        """End the vote with the candidates that it has."""
        self._is_overdue = True
        for system in list(self.awaited):
            self.record(system, _TOO_LATE)

    def conclude(self, knowledge: Knowledge) -> Verdict:
        """Pick the winner and learn. Only candidates with a text count, in the file's order."""
        ballot = self._ballot
        policy = self._rules.policy
        answered = [system for system in self._systems if system in self._texts]
        agreement: dict[str, float] = {}
        chosen = answered[0] if answered else None
        if len(answered) > 1:
            lesson = self._compare(answered)
            agreement.update(lesson.agreement)
            eligible = [system for system in answered if system not in self._repaired] or answered
            corrected = {
                system: agreement[system] + ballot.corrections.get(system, 0.0)
                for system in eligible
            }
            chosen = winner(corrected, ballot.expertise)
            beliefs = {system: knowledge.latest(system) for system in self._systems}
            knowledge.learned |= policy.study(beliefs, ballot, lesson, self._random)
        asked = [system for system in ballot.ranking if self._has_asked(system)]
        knowledge.ledger = policy.spend(knowledge.ledger, self._facts, len(asked))
        if self._trusted is None:
            knowledge.count_request(asked, chosen)
        candidates = tuple(
            Candidate(
                system=system,
                text=self._texts.get(system),
                error=self._failures.get(system),
                repaired=system in self._repaired,
                agreement=agreement.get(system),
                expertise=ballot.expertise.get(system),
            )
            for system in asked
        )
        if chosen is None:
            return Verdict(candidates=candidates, error=self._no_answer())
        return Verdict(self._texts[chosen], chosen, agreement.get(chosen), candidates)

    def _compare(self, answered: list[str]) -> Lesson:
        texts = [self._texts[system] for system in answered]
        closeness = None
        if self._trusted is None:
            similarities = self._similarities(texts)
        else:
            # The trusted translation is the last row, and the last column of every row.
            *rows, trusted_row = self._similarities([*texts, self._trusted])
            similarities = [row[:-1] for row in rows]
            closeness = dict(zip(answered, trusted_row[:-1], strict=True))
        agreement = dict(zip(answered, mean_similarities(similarities), strict=True))
        return Lesson(self._facts, agreement, similarities, closeness)

    def _similarities(self, texts: list[str]) -> list[list[float]]:
        words = [words_of(text, self._format) for text in texts]
        return self._rules.similarities(words, self.pair.target)

    def _no_answer(self) -> Failure:
        failures = [self._failures[name] for name in self._systems if name in self._failures]
        if self._is_overdue:
            why = "none answered before the deadline"
        elif failures:
            why = failures[0].message
        else:
            why = "none has a running worker"
        some_were_not_asked = len(failures) < len(self._systems)
        retryable = some_were_not_asked or any(failure.retryable for failure in failures)
        return Failure("no_system_answered", f"no system translated it: {why}", retryable)
