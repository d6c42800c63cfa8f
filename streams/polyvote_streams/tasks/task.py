"""One task's requests, from acceptance to results, in rounds.

- Every accepted entry takes the next place, and is settled once, in that order.
- A round begins when all before it are settled. Its bounds depend on places alone, except that a
  request after feedback starts a new one, and so gains from it.
- Committees come from the beliefs at the round's start, and lessons are applied in the order of
  places. So no result depends on timing, and `state` with the waiting entries is the whole state.
- Jobs may be sent ahead of a request's round. That changes nothing in `state`.
- A request with `history` is opened only once all before it are settled, and no job is sent ahead
  of that. So it sees the same turns, whether it came alone or in a burst.
- A request with a deadline or a `lane` may wait less, as `overtaking` says.
- A request whose `repeat_key` is that of an unsettled one takes that one's verdict, and holds no
  election. That depends on timing, as all of `[memory]` does.
- With `share`, a young task takes the pool's beliefs as each round begins, and keeps them in its
  state. Its results then depend on how far other tasks have come.
"""

from collections import deque
from enum import Enum, auto
from random import Random

from polyvote_schemas.languages import Pair
from polyvote_streams.tasks import history
from polyvote_streams.tasks.auto_source import note_source
from polyvote_streams.tasks.election import Election
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.look_ahead import Foresight, LookAhead
from polyvote_streams.tasks.overtaking import Overtaking
from polyvote_streams.tasks.pending import Pending
from polyvote_streams.tasks.pool import Pool, PoolKey
from polyvote_streams.tasks.register_vote import RegisterVote, has_a_say, holding_at
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import Knowledge, TaskState, knowledge_name
from polyvote_streams.tasks.turns import work_of
from polyvote_streams.tasks.verdict import Verdict, route_of
from polyvote_streams.voting.policy import Belief, RequestFacts

# So that tasks which start together also learn together. After this a task goes its own way.
_PLACES_THAT_FOLLOW_THE_POOL = 10
# A repeat's route until its original has a verdict.
_AS_ITS_ORIGINAL = Verdict()


class Turn(Enum):
    """What a task may do next, the most urgent first."""

    REVIEW = auto()
    OPEN = auto()
    READ_AHEAD = auto()
    LOOK_AHEAD = auto()
    SETTLE = auto()
    LEAVE = auto()


class Task:
    def __init__(
        self, name: str, state: TaskState, rules: Rules, pool: Pool, look_ahead: LookAhead
    ) -> None:
        self.name = name
        self.state = state
        # Elections that have their answers, and may now call more systems, or the judge.
        self.to_review: deque[Pending] = deque()
        self._rules = rules
        self._pool = pool
        self._look_ahead = look_ahead
        self._opened: deque[Pending] = deque()
        self._queued: deque[Pending] = deque()
        self._overtaking = Overtaking(self._opened, self._queued)
        self._feedback_opened = state.feedback
        # By `repeat_key` and lane, the first of the requests that have them and no verdict.
        self._originals: dict[tuple[bytes, str | None], Pending] = {}
        self._foresight = Foresight(look_ahead)
        self._move_rounds_on()

    @property
    def is_idle(self) -> bool:
        return self.state.settled == self.state.accepted

    def accept(self, entry: Entry) -> Pending | None:
        """Queue the request, unless it is a repeat of one that is already applied."""
        if entry.offset <= self.state.last_offset:
            return None
        self.state.last_offset = entry.offset
        self.state.accepted += 1
        note_source(self.state.sources, entry)
        return self.queue(entry)

    def queue(self, entry: Entry) -> Pending:
        """Give the next place to an entry that the state has counted."""
        place = self.state.settled + len(self._opened) + len(self._queued)
        pending = Pending(self.name, place, entry)
        self._overtaking.arriving(pending)
        self._queued.append(pending)
        if entry.repeat_key:
            original = self._originals.setdefault((entry.repeat_key, entry.lane), pending)
            # One with no deadline may be held, for longer than this one can wait.
            may_be_late = entry.deadline is not None and original.entry.deadline is None
            if original is not pending and not may_be_late:
                pending.route = _AS_ITS_ORIGINAL
                original.repeats.append(pending)
        self._move_rounds_on()
        return pending

    def next_turn(self, now: float) -> tuple[Turn, int] | None:
        """What the task can do now, and the work of that. None if it must wait."""
        if self.to_review:
            return Turn.REVIEW, self.to_review[0].work
        if self.can_open(now):
            return Turn.OPEN, _work_of_reading(self._queued[0]) + self._queued[0].work
        foresight = self._foresight
        if self.can_look_ahead(may_guess=foresight.is_time_to_guess):
            pending = self._queued[foresight.foreseen]
            look_ahead, entry = self._look_ahead, pending.entry
            if look_ahead.is_certain(entry) or look_ahead.can_afford(entry):
                return Turn.LOOK_AHEAD, _work_of_reading(pending)
            if foresight.read < len(self._queued):
                return Turn.READ_AHEAD, _work_of_reading(self._queued[foresight.read])
            if look_ahead.has_credit:
                return Turn.LOOK_AHEAD, _work_of_reading(pending)
        if self._opened:
            first = self._opened[0]
            if not (first.election and (first.election.awaited or first.election.is_held)):
                return Turn.SETTLE, first.work
        if leaving := self._overtaking.next_to_leave(now):
            return Turn.LEAVE, leaving.work
        return None

    @property
    def impatient_at(self) -> float:
        return self._overtaking.impatient_at

    def can_open(self, now: float) -> bool:
        if not self._queued:
            return False
        first = self._queued[0]
        awaits_history = first.entry.history and self._opened
        is_due = first.place < self.state.round_end and not awaits_history
        return is_due or self._overtaking.opens_at <= now

    def open(self) -> Pending:
        """Begin the next request's election, if it needs one."""
        pending = self._queued.popleft()
        self._opened.append(pending)
        self._overtaking.opened(pending.place)
        self._foresight.opened(pending.place, len(self._opened))
        pending.sequence = pending.place - self._feedback_opened
        self._feedback_opened += pending.entry.translation is not None
        self._begin_election(pending)
        if not pending.election and pending.route is not _AS_ITS_ORIGINAL:
            self.let_leave(pending)
        self._move_rounds_on()
        return pending

    def _begin_election(self, pending: Pending) -> None:
        pair, entry = self._route(pending), pending.entry
        pending.register = self._register_vote(pending)
        if isinstance(pair, Pair):
            if entry.history:
                pending.history = history.turns_before(self.state.history, entry)
            beliefs, facts = self._grounds(pending, pair, self._knowledge_for(entry, pair))
            random = self._random_for(pending)
            register = pending.register if entry.translation is None else None
            rules = self._rules.of(entry)
            pending.election = Election(rules, pair, entry, beliefs, facts, random, register)

    def _register_vote(self, pending: Pending) -> RegisterVote | None:
        entry, state = pending.entry, self.state
        pair = self._rules.pair_of(entry)
        if not (self._rules.voting.protect and isinstance(pair, Pair) and has_a_say(entry, pair)):
            return None
        if len(self._rules.systems_by_pair[pair]) == 1:
            return None
        vote = RegisterVote(entry, pair)
        # Only a request with `history` has waited for all before it.
        latest = holding_at(pending.place, state.registers)
        vote.follow(latest if entry.history else state.frozen_registers)
        return vote

    def can_look_ahead(self, may_guess: bool) -> bool:
        if self._foresight.foreseen == len(self._queued):
            return False
        pending = self._queued[self._foresight.foreseen]
        is_too_far = pending.place >= self.state.settled + self._rules.most_at_once
        # Feedback moves the bounds of rounds, and the beliefs.
        if is_too_far or pending.entry.translation is not None or pending.entry.history:
            return False
        if self._look_ahead.is_certain(pending.entry):
            return True
        # Only for the next round, after which beliefs will have moved twice.
        is_near = pending.place < self._rules.round_end(self.state.round_end)
        return may_guess and is_near and self._look_ahead.may_guess(pending.entry)

    def read_ahead(self) -> None:
        """Find out whether one more queued request will need decodes, and so earns credit."""
        self._route(self._queued[self._foresight.read])
        self._foresight.read += 1

    def look_ahead(self) -> tuple[Pending, list[str]]:
        """The next queued request, and the systems that its round will probably call."""
        pending = self._queued[self._foresight.foreseen]
        self._foresight.foreseen += 1
        rules, pair = self._rules.of(pending.entry), self._route(pending)
        if not isinstance(pair, Pair):
            return pending, []
        systems = rules.systems_by_pair[pair]
        if rules.has_fixed_committee(pair):
            return pending, systems[: rules.max_decodes]
        knowledge = self.state.pairs.get(knowledge_name(pending.entry, pair)) or Knowledge()
        beliefs, facts = self._grounds(pending, pair, knowledge)
        return pending, rules.policy_of(pair).forecast(beliefs, facts, self._random_for(pending))

    def let_leave(self, pending: Pending) -> None:
        """Its vote is over, so with a lane or a deadline it may leave before it is settled."""
        self._foresight.decided(pending.place)
        self._overtaking.decided(pending)

    def leave(self) -> tuple[Pending, Verdict]:
        """The verdict of a request that leaves early. Nothing is learned from it yet."""
        pending = self._overtaking.take_next_to_leave()
        verdict = self._conclude(pending, learners=[])
        self._pass_on(pending, verdict)
        return pending, verdict

    def settle(self) -> tuple[Pending, Verdict]:
        """Conclude the first opened request."""
        pending = self._opened.popleft()
        pair = pending.pair
        learners = self._learners_from(pending.entry, pair) if pair else []
        # A result that has left keeps its winner, and a lane's must not depend on whether it has.
        has_its_winner = pending.early_result or pending.entry.lane
        if pending.election and not has_its_winner and self.state.round_start is not None:
            pending.election.catch_up(learners[0])
        verdict = self._conclude(pending, learners)
        if pending.entry.translation is not None:
            self.state.feedback += 1
            self.state.round_has_feedback = True
        self.state.settled += 1
        if pending.entry.offset >= self.state.first_offset:
            self._remember(pending, verdict)
        self._pass_on(pending, verdict)
        self._overtaking.settled(pending.place)
        self._foresight.settled(pending.place)
        self._move_rounds_on()
        return pending, verdict

    def _conclude(self, pending: Pending, learners: list[Knowledge]) -> Verdict:
        if pending.register:
            pending.register.follow(holding_at(pending.place, self.state.registers))
        if pending.election:
            return pending.election.conclude(learners)
        assert isinstance(pending.route, Verdict)
        if pending.route.is_repeat and pending.register:
            return pending.route.in_register(pending.register)
        return pending.route

    def _remember(self, pending: Pending, verdict: Verdict) -> None:
        """Keep what the chat's later requests need of this entry."""
        entry, state = pending.entry, self.state
        if entry.history and verdict.text:
            state.history = history.with_turn(state.history, pending.place, entry, verdict.text)
        elif entry.translation is not None and state.history:
            state.history = history.corrected(state.history, entry)
        if pending.register and (served := entry.translation or verdict.text):
            is_trusted = bool(entry.translation or entry.approved)
            pending.register.after(served, pending.place, state.registers, is_trusted=is_trusted)

    def _pass_on(self, original: Pending, verdict: Verdict) -> None:
        """Its repeats hold their own elections if it failed, or had a deadline that they lack."""
        key, lane = original.entry.repeat_key, original.entry.lane
        if not key or self._originals.get((key, lane)) is not original:
            return
        del self._originals[key, lane]
        for repeat in original.repeats:
            is_opened = repeat.place < self.state.settled + len(self._opened)
            if verdict.error or (original.was_cut_short and repeat.entry.deadline is None):
                repeat.route = None
                if is_opened:
                    self._begin_election(repeat)
                    self.to_review.append(repeat)
            else:
                repeat.route = verdict._replace(is_repeat=verdict.system is not None)
            if is_opened and not repeat.election:
                self.let_leave(repeat)

    def _move_rounds_on(self) -> None:
        self._begin_round_if_due()
        if self._queued and self._queued[0].place < self.state.round_end:
            first = self._queued[0]
            if first.entry.translation is None and self._follows_feedback():
                # The round ends early. If all before this is settled, the next begins at once.
                self.state.round_end = first.place
                self._begin_round_if_due()

    def _begin_round_if_due(self) -> None:
        state = self.state
        if state.settled == state.round_end:
            # A task's own feedback says more than the pool, which would overwrite it.
            is_young = state.settled < _PLACES_THAT_FOLLOW_THE_POOL and not state.feedback
            end = self._rules.round_end(state.settled)
            state.begin_round(end, awaits_pool=is_young and self._rules.voting.share)

    def _follows_feedback(self) -> bool:
        if self._opened:
            return self._opened[-1].entry.translation is not None
        return self.state.round_has_feedback

    def _route(self, pending: Pending) -> Pair | Verdict:
        if pending.route is None:
            pending.route = route_of(pending.entry, self._rules)
            self._look_ahead.routed(pending)
        return pending.route

    def _grounds(
        self, pending: Pending, pair: Pair, knowledge: Knowledge
    ) -> tuple[dict[str, Belief], RequestFacts]:
        """What a policy decides a request's committee by."""
        rules, ledger = self._rules.of(pending.entry), knowledge.frozen_ledger
        start = pending.place if self.state.round_start is None else self.state.round_start
        facts = rules.facts_of(pair, pending.entry, ledger, pending.place, start)
        return knowledge.at_round_start(rules.systems_by_pair[pair]), facts

    def _random_for(self, pending: Pending) -> Random:
        return Random(f"{self._rules.voting.seed}:{pending.place}:{self.name}")

    def _knowledge_for(self, entry: Entry, pair: Pair) -> Knowledge:
        """What the entry's committee is drawn from."""
        rules, name = self._rules.of(entry), knowledge_name(entry, pair)
        if not rules.voting.share:
            return self.state.pairs.get(name) or Knowledge()
        knowledge = self.state.to_start_in(name)
        pooled = self._pool.get(PoolKey.of(entry, pair))
        if knowledge.awaits_pool and pooled:
            beliefs = {
                system: rules.policy_of(pair).inherited(pooled.knowledge.latest(system))
                for system in rules.systems_by_pair[pair]
            }
            knowledge.start_from(beliefs, pooled.knowledge.ledger)
        knowledge.awaits_pool = False
        return knowledge

    def _learners_from(self, entry: Entry, pair: Pair) -> list[Knowledge]:
        """What the entry's lesson is added to."""
        systems = len(self._rules.of(entry).systems_by_pair[pair])
        learners = [self.state.to_learn_in(knowledge_name(entry, pair), systems)]
        if self._rules.voting.share:
            learners.append(self._pool.to_learn_in(PoolKey.of(entry, pair)))
        return learners


def _work_of_reading(pending: Pending) -> int:
    return work_of(pending.entry.text, pending.entry.format) if pending.route is None else 0
