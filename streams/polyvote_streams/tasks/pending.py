"""A request or feedback on its way through its task, and what is sent on when it is settled."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import MONEY_DECIMALS, Candidate, Failure, Result
from polyvote_schemas.work import Answer, Winner
from polyvote_streams.tasks.election import Election, JobsAhead
from polyvote_streams.tasks.history import KeptTurn
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.judging import Judgement
from polyvote_streams.tasks.register_vote import RegisterVote
from polyvote_streams.tasks.verdict import Verdict

_OMITTED = Failure("text_omitted", "left out, so that the result fits one Kafka record")


class EncodedResult(NamedTuple):
    """A result with its JSON. `pair` is the ecosystem's own, if the request came to a vote.

    `unused` are the systems that were asked ahead of its round, and then not needed. `winner` is
    what a repeat may be given, if the entry has a key for it.
    """

    result: Result
    json: bytes
    entry: Entry
    pair: Pair | None
    unused: list[str]
    judgement: Judgement | None
    winner: Winner | None
    # It left early, by its lane or deadline, and must not be sent again as it is settled.
    has_left: bool = False


class LearnedFeedback(NamedTuple):
    """Feedback that has been learned from, and the systems that decoded for it."""

    task: str
    entry: Entry
    pair: Pair | None
    decoded_by: list[str]


@dataclass(slots=True, eq=False)
class Pending:
    """An entry, from its acceptance until it is settled. None of this is stored."""

    task: str
    place: int
    entry: Entry
    # Once it is opened: its place, less the feedback before it.
    sequence: int = 0
    # Its result, if that has left before it is settled.
    early_result: EncodedResult | None = None
    # Once its text has been read: the pair to vote on, or the verdict if it needs no decode.
    route: Pair | Verdict | None = None
    # Once it is opened, if it has a pair.
    election: Election | None = None
    # The chat's turns that it asked for, as they were when it was opened.
    history: Sequence[KeptTurn] = ()
    # Once it is opened, if its register matters.
    register: RegisterVote | None = None
    ahead: JobsAhead = field(default_factory=dict)
    # How many of the jobs ahead may turn out to be unused.
    at_risk: int = 0
    # The work of comparing the answers that it has, for `turns`.
    work: int = 0
    # The later requests of its task that have its `repeat_key`, and wait for its verdict.
    repeats: list["Pending"] = field(default_factory=list)
    # The answers that have cost something, each with its system or judge.
    paid: tuple[tuple[str, Answer], ...] = ()

    @property
    def pair(self) -> Pair | None:
        return self.election.pair if self.election else None

    @property
    def decoded_by(self) -> list[str]:
        return self.election.decoded_by if self.election else []

    @property
    def was_cut_short(self) -> bool:
        return self.election is not None and self.election.is_overdue

    def as_feedback(self) -> LearnedFeedback:
        return LearnedFeedback(self.task, self.entry, self.pair, self.decoded_by)

    def as_result(self, verdict: Verdict, partition: int, priced_names: set[str]) -> EncodedResult:
        if self.early_result:
            return self.early_result._replace(has_left=True)
        entry = self.entry
        receipt = f"{partition}:{entry.offset}"
        result = Result(
            task=self.task,
            id=receipt if entry.id is None else entry.id,
            receipt=receipt,
            sequence=self.sequence,
            status="failed" if verdict.error else "ok",
            source=entry.source,
            target=entry.target,
            scope=entry.scope,
            domain=entry.domain,
            meta=entry.meta,
            text=verdict.text,
            system=verdict.system,
            agreement=verdict.agreement,
            warnings=verdict.warnings,
            quality=verdict.quality,
            repeat=verdict.is_repeat,
            audit_chance=self.election.audit_chance if self.election else None,
            candidates=verdict.candidates,
            error=verdict.error,
        )
        judgement = self.election.judgement if self.election else None
        if priced_names:
            result = self._with_money(result, judgement, priced_names)
        encoded = msgspec.json.encode(result)
        if len(encoded) > limits.RECORD_BYTES:
            candidates = without_losing_texts(result.candidates, result.system)
            result = replace(result, candidates=candidates)
            encoded = msgspec.json.encode(result)
        winner = self._winner(verdict) if entry.repeat_key else None
        asked = self.election.has_asked if self.election else None
        unused = [system for system in self.ahead if not (asked and asked(system))]
        return EncodedResult(result, encoded, entry, self.pair, unused, judgement, winner)

    def _with_money(
        self, result: Result, judgement: Judgement | None, priced_names: set[str]
    ) -> Result:
        """A verdict has no money in it, so a repeat of one shows 0."""
        candidates = tuple(
            replace(
                each,
                money=self._money_of({each.system}),
                calls=self._calls_of(each.system) if each.system in priced_names else None,
            )
            for each in result.candidates
        )
        used = {each.system for each in candidates} | ({judgement.judge} if judgement else set())
        return replace(result, candidates=candidates, money=self._money_of(used))

    def _money_of(self, systems: set[str]) -> float:
        amounts = (answer.money for system, answer in self.paid if system in systems)
        return round(sum(amounts, 0.0), MONEY_DECIMALS)

    def _calls_of(self, system: str) -> int:
        return sum(answer.calls for name, answer in self.paid if name == system)

    def _winner(self, verdict: Verdict) -> Winner | None:
        if not (self.election and verdict.system) or self.was_cut_short:
            return None
        missed = tuple(sorted(self.election.missed))
        return Winner(verdict.system, verdict.candidates, verdict.quality, missed)


def without_losing_texts(whole: tuple[Candidate, ...], winner: str | None) -> tuple[Candidate, ...]:
    candidates = []
    for candidate in whole:
        if candidate.system == winner:
            candidates.append(candidate)
        else:
            error = _OMITTED if candidate.text else candidate.error
            candidates.append(replace(candidate, text=None, error=error))
    return tuple(candidates)
