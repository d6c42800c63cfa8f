"""Put a result's translation into its unit."""

from msgspec.structs import replace

from polyvote._documents.document import Line
from polyvote_schemas.messages import Result
from polyvote_text.markup.unit import Unit


def apply_result(unit: Unit | Line, result: Result) -> Result:
    """Give the unit its translation, and return the result as it was used.

    If the winner's tags do not fit the unit, the next best candidate's may.
    """
    if result.text is None:
        return result
    damage = unit.accept(result.text)
    if damage is None:
        return result
    for other in sorted(result.candidates, key=lambda candidate: -(candidate.agreement or 0)):
        if other.text is not None and unit.accept(other.text) is None:
            return replace(result, text=other.text, system=other.system, agreement=other.agreement)
    return replace(result, status="failed", text=None, system=None, agreement=None, error=damage)
