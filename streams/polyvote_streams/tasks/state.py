"""What a task remembers between requests. The agent stores this as it is."""

import zlib

from msgspec import Struct, field
from msgspec.structs import replace

from polyvote_schemas import limits
from polyvote_schemas.languages import Pair
from polyvote_streams.tasks.history import KeptTurn
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.register_vote import UsualRegisters, holding_at
from polyvote_streams.voting.policy import Belief, Ledger

# Past this, the pair used longest ago is forgotten, so that a task's header fits one record.
_MOST_BELIEFS = 1024
_UNKNOWN = Belief()


def knowledge_name(entry: Entry, pair: Pair) -> str:
    """Requests with `systems` learn apart, since such a vote says nothing of those left out."""
    if entry.systems is None:
        return str(pair)
    names = ",".join(entry.systems)
    if len(names) > limits.TOKEN_LENGTH:
        names = f"{names[: limits.TOKEN_LENGTH]}…{zlib.crc32(names.encode()):08x}"
    return f"{pair} among {names}"


class Knowledge(Struct, omit_defaults=True):
    """Beliefs about one language pair's systems.

    Committees are drawn from `frozen`. Lessons go to `learned`, until the round ends.
    """

    frozen: dict[str, Belief] = {}
    learned: dict[str, Belief] = {}
    frozen_ledger: Ledger = Ledger()
    ledger: Ledger = Ledger()
    # Whether this round's first election is to begin by taking the pool's beliefs.
    awaits_pool: bool = False

    def at_round_start(self, systems: list[str]) -> dict[str, Belief]:
        return {system: self.frozen.get(system, _UNKNOWN) for system in systems}

    def latest(self, system: str) -> Belief:
        return self.learned.get(system) or self.frozen.get(system, _UNKNOWN)

    def start_from(self, beliefs: dict[str, Belief], ledger: Ledger) -> None:
        """Believe what others have learned. The counts stay the task's own."""
        for system, belief in beliefs.items():
            own = self.latest(system)
            self.frozen[system] = replace(belief, asked=own.asked, chosen=own.chosen)
        self.frozen_ledger = self.ledger = ledger

    def count_request(self, asked: list[str], chosen: str | None) -> None:
        for system in asked:
            belief = self.latest(system)
            wins = belief.chosen + 1 if system == chosen else belief.chosen
            self.learned[system] = replace(belief, asked=belief.asked + 1, chosen=wins)


class TaskState(Struct, omit_defaults=True):
    """A task's counters and beliefs, and what it keeps of a chat.

    Places below `settled` are done with; those from there up to `accepted` are waiting.
    Feedback takes a place but no sequence number, so `feedback` counts those that are settled.
    """

    accepted: int = 0
    settled: int = field(default=0, name="reported")
    # None in a stored round that has no such field, which goes by its frozen beliefs alone.
    round_start: int | None = None
    round_end: int = 0
    # The first is that of the first request since the task was new, or was told to forget.
    first_offset: int = 0
    last_offset: int = -1
    active_at: float = 0.0
    pairs: dict[str, Knowledge] = {}
    feedback: int = 0
    round_has_feedback: bool = False
    # By system, when a request was first held for it in this outage.
    down_since: dict[str, float] = {}
    history: list[KeptTurn] = []
    # Winners follow `registers`. Second opinions follow those that held as the round began.
    registers: UsualRegisters = {}
    frozen_registers: UsualRegisters = {}
    # By target, the source of the latest entry that was accepted. See `auto_source`.
    sources: dict[str, str] = {}

    def forget(self) -> None:
        """Erase all that the entries accepted so far have left, or will leave in `history`."""
        self.pairs, self.history, self.sources = {}, [], {}
        self.registers, self.frozen_registers = {}, {}
        self.first_offset = self.last_offset + 1

    def to_learn_in(self, pair: str, systems: int) -> Knowledge:
        """Return the knowledge that a vote on this pair adds to.

        In a round that has taught too many pairs already, it is a blank that is not kept.
        """
        taught = [name for name, known in self.pairs.items() if known.learned]
        if pair not in taught and len(taught) * systems >= _MOST_BELIEFS:
            return Knowledge()
        # Moved to the end, so that the pair used longest ago comes first.
        self.pairs[pair] = self.pairs.pop(pair, Knowledge())
        return self.pairs[pair]

    def to_start_in(self, pair: str) -> Knowledge:
        """Return the pair's knowledge. If there is none it is made, and kept if there is room."""
        if pair in self.pairs:
            return self.pairs[pair]
        knowledge = Knowledge(awaits_pool=True)
        if self._size() < _MOST_BELIEFS:
            self.pairs[pair] = knowledge
        return knowledge

    def begin_round(self, end: int, awaits_pool: bool) -> None:
        """Freeze what the last round learned, so that this one's committees are drawn from it."""
        self.round_start, self.round_end = self.settled, end
        self.round_has_feedback = False
        self.frozen_registers = holding_at(self.settled, self.registers)
        for knowledge in self.pairs.values():
            knowledge.frozen |= knowledge.learned
            knowledge.learned = {}
            knowledge.frozen_ledger = knowledge.ledger
            knowledge.awaits_pool = awaits_pool
        # Only between rounds, since a request that opens later must find what its peers found.
        while len(self.pairs) > 1 and self._size() > _MOST_BELIEFS:
            used_longest_ago = next(iter(self.pairs))
            del self.pairs[used_longest_ago]

    def _size(self) -> int:
        return sum(len(known.frozen) + 1 for known in self.pairs.values())
