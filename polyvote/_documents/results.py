"""Put a result's translation into its unit."""

from collections.abc import Iterable

from msgspec.structs import replace

from polyvote._documents.document import Line
from polyvote_schemas.messages import Candidate, Result
from polyvote_schemas.work import Answer
from polyvote_streams.voting.quality import quality
from polyvote_text.markup.unit import Unit


def apply_result(unit: Unit | Line, result: Result) -> Result:
    """Give the unit its translation, and return the result as it was used.

    If the winner's tags do not fit the unit, the next best candidate's may.
    """
    if result.text is None:
        return result
    damage = unit.accept(result.text)
    if damage is None:
        unit.is_approved = result.system == "memory"
        return result
    for other in best_first(result.candidates):
        if other.text is not None and unit.accept(other.text) is None:
            return _won_by(other, other.text, result)
    return replace(
        result,
        status="failed",
        text=None,
        system=None,
        agreement=None,
        warnings=(),
        quality=None,
        error=damage,
    )


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those with the fewest warnings, then those that needed no repair, then the most agreed."""
    return sorted(
        candidates, key=lambda each: (len(each.warnings), each.repaired, -(each.agreement or 0))
    )


def _won_by(candidate: Candidate, text: str, result: Result) -> Result:
    answer = Answer(0, text, candidate.repaired, candidate.warnings, candidate.confidence)
    return replace(
        result,
        text=text,
        system=candidate.system,
        agreement=candidate.agreement,
        warnings=candidate.warnings,
        quality=quality(answer, candidate.agreement or 0.0),
    )
