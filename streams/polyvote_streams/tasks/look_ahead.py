"""Which jobs to send before their request's round, so that workers need not wait for it.

- Where beliefs have no say in who is asked, the jobs are certain to be used.
- Otherwise the policy guesses from the beliefs that there are. Only a system that costs nothing but
  time is asked on a guess.
- Guesses are paid from a credit, which is a share of the decodes that requests have used and of the
  fewest that waiting requests will use. A guess is charged as if it were wrong, and is refunded
  when it proves right. So the share holds even if every guess is wrong.
- A waiting request counts only once it has been read, since it may need no decode. If it is then
  abandoned, what was spent on its account is a debt, which is paid off before another guess.

An election takes an answer only from a system that it calls, so a guess changes no result.
"""

from polyvote_schemas.languages import Pair
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.pending import Pending
from polyvote_streams.tasks.rules import Rules

UNUSED_SHARE = 0.05
# So that a day of wrong guesses cannot spend what a year of right ones has saved.
_MOST_CREDIT = 4096
# The share of a round that is still undecided when its task guesses.
_TAIL_OF_A_ROUND = 1 / 3
# While other tasks await so many, a guess would gain no time, and might waste a decode.
_VOTES_THAT_KEEP_WORKERS_BUSY = 64


class LookAhead:
    """The credit that all of a runner's tasks share, and how many of their votes are undecided."""

    def __init__(self, rules: Rules, unused_share: float = UNUSED_SHARE) -> None:
        self.undecided = 0
        self._rules = rules
        self._unused_share = unused_share
        self._credit = 0.0

    def is_certain(self, entry: Entry) -> bool:
        """Whether the entry is put to the same systems, or to none, whatever is believed."""
        pair = self._rules.pair_of(entry)
        return not isinstance(pair, Pair) or self._rules.of(entry).has_fixed_committee(pair)

    def may_guess(self, entry: Entry) -> bool:
        # One with a deadline hardly waits for its round, and its workers have no time to spare.
        return entry.deadline is None and bool(self._unused_share and self._rules.free_systems)

    def can_afford(self, entry: Entry) -> bool:
        """Whether the credit covers any guess for this entry, which is not certain."""
        pair = self._rules.pair_of(entry)
        assert isinstance(pair, Pair)
        return self._credit >= self._most_left_out(entry, pair)

    @property
    def has_credit(self) -> bool:
        return self._credit >= 1

    def stake(self, pending: Pending, pair: Pair, likely: list[str]) -> list[str]:
        """Return those of the `likely` systems that may be asked now, and charge for them."""
        rules = self._rules.of(pending.entry)
        if rules.has_fixed_committee(pair):
            return likely
        guesses = [system for system in likely if system in rules.free_systems]
        most_left_out = self._most_left_out(pending.entry, pair)
        if most_left_out > self._credit:
            guesses = guesses[: int(self._credit)]
        pending.at_risk = min(len(guesses), most_left_out)
        self._credit -= pending.at_risk
        return guesses

    def routed(self, pending: Pending) -> None:
        self._earn(self._unused_share * self._fewest_decodes(pending))

    def called(self, pending: Pending) -> None:
        """Once an election has called its committee, only what it has left out is charged."""
        self._earn(pending.at_risk - len(pending.ahead))
        pending.at_risk = len(pending.ahead)

    def settled(self, pending: Pending) -> None:
        beyond_the_fewest = len(pending.decoded_by) - self._fewest_decodes(pending)
        self._earn(self._unused_share * beyond_the_fewest)

    def _fewest_decodes(self, pending: Pending) -> int:
        if isinstance(pending.route, Pair) and pending.entry.translation is None:
            return self._rules.of(pending.entry).fewest_decodes[pending.route]
        return 0

    def _most_left_out(self, entry: Entry, pair: Pair) -> int:
        rules = self._rules.of(entry)
        return len(rules.systems_by_pair[pair]) - rules.fewest_decodes[pair]

    def _earn(self, decodes: float) -> None:
        self._credit = min(self._credit + decodes, _MOST_CREDIT)


class Foresight:
    """How far one task has looked ahead, and when it guesses.

    Guesses leave together, as a round nears its end, and so fill the wait for its last answers.
    With the round's own jobs they would only delay those, and one by one they would batch badly.
    """

    def __init__(self, look_ahead: LookAhead) -> None:
        # Of the queued requests, so many have been looked ahead at, and so many read for credit.
        self.foreseen = 0
        self.read = 0
        self.is_time_to_guess = False
        self._look_ahead = look_ahead
        self._undecided: set[int] = set()
        self._tail = 1

    def opened(self, place: int, unsettled: int) -> None:
        self.foreseen = max(self.foreseen - 1, 0)
        self.read = max(self.read - 1, 0)
        self._undecided.add(place)
        self._look_ahead.undecided += 1
        self._tail = max(int(_TAIL_OF_A_ROUND * unsettled), 1)
        self.is_time_to_guess = len(self._undecided) <= self._tail and self._workers_may_idle

    def decided(self, place: int) -> None:
        if place in self._undecided:
            self._undecided.remove(place)
            self._look_ahead.undecided -= 1
            if len(self._undecided) == self._tail:
                self.is_time_to_guess = self._workers_may_idle

    def settled(self, place: int) -> None:
        self.decided(place)
        self.is_time_to_guess = False

    @property
    def _workers_may_idle(self) -> bool:
        return self._look_ahead.undecided - len(self._undecided) < _VOTES_THAT_KEEP_WORKERS_BUSY
