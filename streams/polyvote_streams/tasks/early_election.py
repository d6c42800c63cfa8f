"""Collect a request's candidates before its round, where beliefs have no say in who is asked."""

from random import Random

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Answer
from polyvote_streams.tasks.election import Election
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.state import Knowledge


class EarlyElection(Election):
    """It only asks. The round's own election picks the winner, as if it had asked itself."""

    def __init__(self, rules: Rules, pair: Pair, entry: Entry) -> None:
        super().__init__(rules, pair, entry, Knowledge(), Random(0))
        self._collected: dict[str, Answer] = {}
        self._offset = entry.offset
        self._was_cut_short = False

    def record(self, system: str, answer: Answer) -> None:
        super().record(system, answer)
        self._collected[system] = answer

    def record_failure(self, system: str, failure: Failure) -> None:
        super().record_failure(system, failure)
        self._collected[system] = Answer(self._offset, failure)

    def cut_short(self) -> None:
        super().cut_short()
        self._was_cut_short = True

    def hand_over(self, election: Election) -> None:
        election.awaited.update(self._collected)
        for system, answer in self._collected.items():
            election.record(system, answer)
        if self._was_cut_short:
            election.cut_short()
