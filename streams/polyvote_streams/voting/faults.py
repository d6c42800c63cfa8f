"""Checks outrank the majority: only the candidates with the least wrong with them may win."""

from collections.abc import Mapping

from polyvote_schemas.work import Answer

# A copy of the source is no translation at all, and a forced term is only clumsy.
_GRAVITY = {"untranslated": 4, "numbers": 2, "length": 2, "forced_term": 1}
_GRAVITY_OF_ANY_OTHER = 2


def is_in_doubt(answer: Answer) -> bool:
    """Whether another system should be asked, if this was the only one."""
    return _fault(answer) > (False, 0, False)


def soundest(answers: Mapping[str, Answer]) -> list[str]:
    """The systems whose translations have the slightest faults, in the order given."""
    slightest = min(map(_fault, answers.values()))
    return [system for system, answer in answers.items() if _fault(answer) == slightest]


def warned_alone(answers: Mapping[str, Answer]) -> set[str]:
    """The systems with a warning that some other avoided. One that all share is the text's."""
    shared = set.intersection(*(set(answer.warnings) for answer in answers.values()))
    return {system for system, answer in answers.items() if set(answer.warnings) - shared}


def _fault(answer: Answer) -> tuple[bool, int, bool]:
    """Sorts from the slightest: being repaired, then having warnings, then being blank."""
    is_blank = isinstance(answer.outcome, str) and not answer.outcome.strip()
    gravity = sum(_GRAVITY.get(warning, _GRAVITY_OF_ANY_OTHER) for warning in answer.warnings)
    return is_blank, gravity, answer.repaired
