"""How a request ends, and whether it needs a vote for that."""

from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import MEMORY, Candidate, Failure
from polyvote_schemas.work import Answer, Winner
from polyvote_streams.tasks.intake import Entry
from polyvote_streams.tasks.register_vote import RegisterVote
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.voting.policy import Ledger
from polyvote_streams.voting.quality import quality
from polyvote_text.language_detection import is_already_translated
from polyvote_text.language_model import language_model
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.source import Source


class Verdict(NamedTuple):
    """How a request ended: with the winner's text, or with an error."""

    text: str | None = None
    system: str | None = None
    agreement: float | None = None
    candidates: tuple[Candidate, ...] = ()
    error: Failure | None = None
    warnings: tuple[str, ...] = ()
    quality: float | None = None
    is_repeat: bool = False

    @classmethod
    def repeating(cls, winner: Winner) -> "Verdict":
        [won] = [each for each in winner.candidates if each.system == winner.system]
        verdict = cls(won.text, won.system, won.agreement, winner.candidates, is_repeat=True)
        return verdict._replace(warnings=won.warnings, quality=winner.quality)

    def in_register(self, register: RegisterVote) -> "Verdict":
        """A repeat's, with another of its candidates if its winner would swing this chat."""
        if register.is_asked_for or not (self.text and register.can_do_better_than(self.text)):
            return self
        [won] = [each for each in self.candidates if each.system == self.system]
        as_sound = {
            each.system: each
            for each in (won, *self.candidates)
            if set(each.warnings) <= set(won.warnings) and each.repaired <= won.repaired
        }
        texts = {system: each.text for system, each in as_sound.items() if each.text}
        fitting = [as_sound[system] for system in register.best_fitting(texts)]
        if won in fitting:
            return self
        best = max(fitting, key=lambda each: (each.score or 0, each.agreement or 0))
        answer = Answer(0, best.text or "", best.repaired, best.warnings, best.confidence)
        rated = quality(answer, best.agreement or 0.0, Ledger(), best.score)
        return self.repeating(Winner(best.system, self.candidates, rated, ()))


def route_of(entry: Entry, rules: Rules) -> Pair | Verdict:
    """The pair whose systems vote on the entry, or its verdict if it needs no decode."""
    if entry.needs_no_translation:
        return Verdict(text=entry.text)
    pair = rules.pair_of(entry)
    if isinstance(pair, Failure):
        return Verdict(error=pair)
    if entry.approved is not None:
        return Verdict(text=entry.approved, system=MEMORY)
    if entry.earlier_winner:
        return Verdict.repeating(entry.earlier_winner)
    try:
        words = Source.of(entry.text, entry.format).words
    except PastLimitError as error:
        return Verdict(error=Failure("too_long", str(error)))
    if not words.text.strip() or (rules.voting.protect and is_already_translated(words, pair)):
        return Verdict(text=entry.text)
    if entry.translation is not None and not rules.policy.learns:
        return Verdict()
    return pair


def load_detector(rules: Rules) -> None:
    """Load what `route_of` needs, so that the first request holds up no other."""
    if rules.voting.protect:
        language_model()
