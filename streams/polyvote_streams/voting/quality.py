"""A result's `quality`: a figure from 0 to 1 that orders results for review."""

from polyvote_schemas.work import Answer


def quality(answer: Answer, agreement: float | None, expertise: float | None) -> float:
    signs = [sign for sign in (answer.confidence, agreement) if sign is not None]
    level = sum(signs) / len(signs) if signs else 0.5
    return round(level * 0.5 ** len(answer.warnings), 4)
