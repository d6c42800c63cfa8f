"""The vote on one request: whom to ask, when that is enough, who won, and what it teaches.

Its stages are the committee, any further seats that a doubt adds, and the judge. Feedback is an
election too, in which the candidates are compared with the trusted translation.
"""

from collections.abc import Iterable, Mapping
from random import Random

from msgspec.structs import replace

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Candidate, Failure
from polyvote_schemas.work import Answer
from polyvote_streams.tasks.health import Health
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.judging import Judgement, fits_a_record, judges_deadline
from polyvote_streams.tasks.register_vote import RegisterVote
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import Knowledge
from polyvote_streams.tasks.verdict import Verdict
from polyvote_streams.voting.agreement import mean_similarities
from polyvote_streams.voting.policy import Belief, Lesson, RequestFacts, Spending
from polyvote_streams.voting.quality import (
    is_in_doubt,
    quality,
    soundest,
    warned_alone,
)
from polyvote_text.source import words_of

# The jobs that were sent ahead of an election, by system, each with its answer once that has come.
JobsAhead = dict[str, Answer | None]
# The seats that are added, once, when no candidate is in the register that is wanted.
_SEATS_FOR_THE_REGISTER = 2


class Election:
    """One request's vote. Use `call` and `record` until none is awaited."""

    def __init__(
        self,
        rules: Rules,
        pair: Pair,
        entry: Entry,
        beliefs: Mapping[str, Belief],
        facts: RequestFacts,
        random: Random,
        register: RegisterVote | None = None,
    ) -> None:
        self.pair = pair
        self.awaited: set[str] = set()
        # Then only the jobs that were sent ahead can still be of use.
        self.is_overdue = False
        # While it waits out an outage, and for what it has waited in vain. See `holding`.
        self.is_held = False
        self.outwaited: str | None = None
        # When those that are awaited will be so no longer.
        self.deadline = entry.deadline
        self.judgement: Judgement | None = None
        # The systems, and any judge, that it did without for a reason that may pass.
        self.missed: set[str] = set()
        self._entry = entry
        self._rules = rules
        self._policy = rules.policy_of(pair)
        self._random = random
        self._trusted = entry.translation
        self._format = entry.format
        self._systems = rules.systems_by_pair[pair]
        self._facts = facts
        self._ballot = self._policy.plan(beliefs, self._facts, random)
        # Until it is called, or passed over.
        self._due_judge = rules.judges[pair] if self._ballot.is_judged else None
        self._committee = self._ballot.committee
        self._doubts = self._ballot.doubts
        self._register = register
        # A chat's usual register is worth more decodes only where one system would answer alone.
        self._doubts_register = bool(register and (register.is_asked_for or self._committee == 1))
        self._texts: dict[str, str] = {}
        self._answers: dict[str, Answer] = {}  # those that have a text
        self._failures: dict[str, Failure] = {}
        self._words: dict[str, str] = {}  # by text, since HTML is slow to parse

    @property
    def is_audit(self) -> bool:
        return self._ballot.committee > 1

    @property
    def audit_chance(self) -> float | None:
        return self._ballot.audit_chance

    @property
    def is_judged(self) -> bool:
        return self._ballot.is_judged

    @property
    def decoded_by(self) -> list[str]:
        """The systems that were asked, and did not have the answer already."""
        decoded = [system for system, answer in self._answers.items() if not answer.reused]
        return [*decoded, *self._failures]

    @property
    def must_review(self) -> bool:
        """Whether `call` will compare the candidates for a doubt, or hand them to the judge."""
        if self._due_judge and not self.awaited:
            return True
        if self._doubts_register and len(self._texts) == self._committee:
            return True
        return bool(self._doubts) and len(self._texts) == self._committee > 1

    def call(self, health: Health, ahead: JobsAhead, now: float) -> list[str]:
        """Return the systems, or the judge, to call now. If none is then awaited, it is over."""
        if self.judgement:
            return []
        called = self._fill_committee(health, ahead)
        if self._due_judge and self._answers and not self.awaited:
            judge, self._due_judge = self._due_judge, None
            return self._call_judge(judge, health, now)
        return called

    def _call_judge(self, judge: str, health: Health, now: float) -> list[str]:
        deadline = judges_deadline(self._entry)
        is_late = self.is_overdue or (deadline is not None and deadline <= now)
        if is_late or health.is_resting(judge):
            self.missed.add(judge)
            return []
        texts = [self._texts[system] for system in self._eligible(self._answers_in_order())]
        translations = tuple(dict.fromkeys(texts))
        if not any(map(str.strip, texts)) or not fits_a_record(self._entry, translations):
            return []
        self.judgement = Judgement(judge, translations)
        self.deadline = deadline
        self.awaited.add(judge)
        return [judge]

    def _fill_committee(self, health: Health, ahead: JobsAhead) -> list[str]:
        if self._doubts_register and len(self._texts) == self._committee:
            self._widen_for_the_register()
        if self._doubts and len(self._texts) == self._committee:
            self._widen_if_in_doubt()
        most = self._committee
        if most > self._rules.max_decodes - len(self._failures):
            # A system that has spent its budget fails without a call.
            failed_calls = sum(each.code != "over_budget" for each in self._failures.values())
            most = min(most, self._rules.max_decodes - failed_calls)
        seats = most - len(self._texts) - len(self.awaited)
        if seats <= 0:
            return []
        unasked = [system for system in self._ballot.ranking if not self.has_asked(system)]
        if self.is_overdue:
            unasked = [system for system in unasked if system in ahead]
        called = [
            system
            for system in unasked
            if not health.is_resting(system) or _is_promising(system, ahead, health)
        ][:seats]
        if not (called or self._texts or self.awaited):
            # A system that has been erring is still a better chance than none, or than waiting.
            is_out = health.is_down if self._entry.deadline is None else health.is_silent
            called = [each for each in unasked if ahead.get(each) or not is_out(each)][:seats]
        if called != unasked[:seats]:
            self.missed.update(system for system in unasked[:seats] if system not in called)
        self.awaited.update(called)
        return called

    def _widen_for_the_register(self) -> None:
        self._doubts_register = False
        texts = [self._texts[system] for system in self._eligible(self._answers)]
        if self._register and self._register.is_missed_by(texts):
            self._committee += _SEATS_FOR_THE_REGISTER
            self._doubts = ()

    def _widen_if_in_doubt(self) -> None:
        """Add a seat for each of the ballot's doubts that is above the best agreement."""
        texts = list(self._texts.values())
        if all(map(is_in_doubt, self._answers.values())):
            best = 0.0
        elif len(texts) > 1:
            best = max(mean_similarities(self._similarities(texts)))
        else:
            best = 1.0
        for doubt in self._doubts:
            if best < doubt:
                self._committee += 1
        self._doubts = ()

    def systems_to_wait_for(self, health: Health) -> set[str]:
        """Those that may yet translate it, if it has come to nothing and no other is left."""
        if self._texts or self.awaited or self.is_overdue or self._entry.deadline is not None:
            return set()
        unasked = {system for system in self._systems if system not in self._failures}
        passing = {system for system in self._failures if self.may_ask_again(system, health)}
        has_a_seat = len(self._failures) - len(passing) < self._rules.max_decodes
        return unasked | passing if has_a_seat and all(map(health.is_down, unasked)) else set()

    def may_ask_again(self, system: str, health: Health) -> bool:
        return system in self._failures and health.may_pass(system, self._failures[system])

    def resume(self, systems: Iterable[str]) -> None:
        """End a hold, as if these systems had never been asked."""
        self.is_held = False
        for system in systems:
            self._failures.pop(system, None)
            self.missed.discard(system)

    def has_asked(self, system: str) -> bool:
        if self.judgement and system == self.judgement.judge:
            return True
        return system in self.awaited or system in self._texts or system in self._failures

    def awaits(self, system: str, answer: Answer) -> bool:
        if system not in self.awaited:
            return False
        return self.judgement is None or self.judgement.is_answered_by(answer)

    def record(self, system: str, answer: Answer) -> None:
        self.awaited.remove(system)
        if isinstance(answer.outcome, Failure) and answer.outcome.retryable:
            self.missed.add(system)
        if self.judgement:
            self.judgement.record(answer)
            return
        if isinstance(answer.outcome, Failure):
            self._failures[system] = answer.outcome
            return
        self._texts[system] = answer.outcome
        if not self._rules.voting.protect:
            answer = replace(answer, repaired=False, warnings=())
        self._answers[system] = answer

    def catch_up(self, knowledge: Knowledge) -> None:
        """Let the lessons of the round's earlier requests have their say in who wins."""
        if self._rules.has_long_rounds and len(self._answers) > 1:
            beliefs = self._latest_beliefs(knowledge)
            self._ballot = self._policy.brought_up_to_date(self._ballot, beliefs, self._facts)

    def _latest_beliefs(self, knowledge: Knowledge) -> dict[str, Belief]:
        return {system: knowledge.latest(system) for system in self._systems}

    def conclude(self, learners: Iterable[Knowledge]) -> Verdict:
        """Pick the winner, and teach each of the `learners` what the vote has shown."""
        answers = self._answers_in_order()
        lesson = self._compare(answers) if answers else None
        scores = self._scores(answers)
        if lesson and scores:
            lesson = lesson._replace(scores=scores)
        chosen = self._choose(answers, lesson) if lesson else None
        asked = [name for name in self._ballot.ranking if name in answers or name in self._failures]
        # An outage says nothing of any system, and must not count towards the budget.
        for knowledge in () if self.outwaited else learners:
            self._teach(knowledge, lesson, asked, chosen)

        agreement = lesson.agreement if lesson else {}
        candidates = tuple(
            [self._candidate(name, agreement.get(name), scores.get(name)) for name in asked]
        )
        if chosen is None:
            return Verdict(candidates=candidates, error=self._no_answer())
        ledger = self._facts.ledger
        return Verdict(
            text=self._texts[chosen],
            system=chosen,
            agreement=agreement.get(chosen),
            candidates=candidates,
            warnings=answers[chosen].warnings,
            quality=quality(
                answers[chosen], agreement.get(chosen), ledger, scores.get(chosen), scores.values()
            ),
        )

    def _answers_in_order(self) -> dict[str, Answer]:
        """In the file's order, which breaks ties."""
        return {name: self._answers[name] for name in self._systems if name in self._answers}

    def _eligible(self, answers: dict[str, Answer]) -> list[str]:
        return soundest(answers) if self._rules.voting.protect else list(answers)

    def _scores(self, answers: dict[str, Answer]) -> dict[str, float]:
        if not (self.judgement and (by_text := self.judgement.scores)):
            return {}
        return {system: by_text[self._texts[system]] for system in self._eligible(answers)}

    def _choose(self, answers: dict[str, Answer], lesson: Lesson) -> str:
        eligible = self._eligible(answers)
        if len(eligible) == 1:
            return eligible[0]
        chosen = self._policy.choose(eligible, self._ballot, lesson)
        if self._register and self._register.can_do_better_than(self._texts[chosen]):
            fitting = self._register.best_fitting({name: self._texts[name] for name in eligible})
            return self._policy.choose(fitting, self._ballot, lesson)
        return chosen

    def _teach(
        self, knowledge: Knowledge, lesson: Lesson | None, asked: list[str], chosen: str | None
    ) -> None:
        policy = self._policy
        if lesson:
            beliefs = self._latest_beliefs(knowledge)
            knowledge.learned |= policy.study(beliefs, self._ballot, lesson, self._random)
        spending = Spending(
            decodes=len(asked),
            judgements=len(self.judgement.translations) if self.judgement else 0,
            agreement=lesson.agreement.get(chosen) if lesson and chosen else None,
            score=lesson.scores.get(chosen) if lesson and chosen else None,
        )
        knowledge.ledger = policy.spend(knowledge.ledger, self._facts, spending)
        if not self._facts.is_feedback:
            knowledge.count_request(asked, chosen)

    def _candidate(self, system: str, agreement: float | None, score: float | None) -> Candidate:
        expertise = (self._ballot.judged_expertise or self._ballot.expertise).get(system)
        chance = self._chance_of(system)
        if system in self._failures:
            error = self._failures[system]
            return Candidate(
                system=system, error=error, chance=chance, agreement=None, expertise=expertise
            )
        answer = self._answers[system]
        return Candidate(
            system=system,
            text=self._texts[system],
            repaired=answer.repaired,
            warnings=answer.warnings,
            confidence=answer.confidence,
            score=score,
            chance=chance,
            agreement=agreement,
            expertise=expertise,
        )

    def _chance_of(self, system: str) -> float | None:
        if not (chances := self._ballot.chances):
            return None
        # While the leader rests, the next in rank is certain to be asked.
        is_first = system == next(filter(self.has_asked, self._ballot.ranking))
        return chances.get(system, 1.0 if is_first else None)

    def _compare(self, answers: dict[str, Answer]) -> Lesson:
        confidences = {
            system: answer.confidence
            for system, answer in answers.items()
            if answer.confidence is not None
        }
        answered, warned = list(answers), warned_alone(answers)
        if len(answers) == 1:
            return Lesson(self._facts, answered, warned, confidences)
        texts = [self._texts[system] for system in answers]
        closeness = None
        if self._trusted is None:
            similarities = self._similarities(texts)
        else:
            # The trusted translation is the last row, and the last column of every row.
            *rows, trusted_row = self._similarities([*texts, self._trusted])
            similarities = [row[:-1] for row in rows]
            closeness = dict(zip(answers, trusted_row[:-1], strict=True))
        agreement = dict(zip(answers, mean_similarities(similarities), strict=True))
        return Lesson(
            self._facts, answered, warned, confidences, agreement, similarities, closeness
        )

    def _similarities(self, texts: list[str]) -> list[list[float]]:
        for text in texts:
            if text not in self._words:
                self._words[text] = words_of(text, self._format)
        words = [self._words[text] for text in texts]
        return self._rules.similarities(words, self.pair.target)

    def _no_answer(self) -> Failure:
        failures = [self._failures[name] for name in self._systems if name in self._failures]
        if self.is_overdue:
            why = "none answered before the deadline"
        elif failures:
            why = failures[0].message
        else:
            why = "none has a running worker"
        if self.outwaited:
            why = f"{self.outwaited}: {why}" if failures else self.outwaited
        some_were_not_asked = len(failures) < len(self._systems)
        retryable = some_were_not_asked or any(failure.retryable for failure in failures)
        return Failure("no_system_answered", f"no system translated it: {why}", retryable)


def _is_promising(system: str, ahead: JobsAhead, health: Health) -> bool:
    """Whether the system has been asked ahead, and has not failed."""
    if answer := ahead.get(system):
        return isinstance(answer.outcome, str)
    return system in ahead and not health.is_silent(system)
