"""A result's `quality`: a figure from 0 to 1 that orders results for review.

It is the product of three signs, each of which is weak alone: the model's own confidence, how far
other systems agree, and the checks.
"""

import math

from polyvote_schemas.work import Answer
from polyvote_streams.voting.policy import Ledger

# Each stands in for a sign that a result does not have.
_USUAL_CONFIDENCE = 0.75
_USUAL_AGREEMENT = 0.4
# What is left of the quality with no agreement at all.
_FACTOR_IF_ALONE = 0.7
_FACTOR_PER_WARNING = 0.5
_FACTOR_IF_REPAIRED = 0.8


def expected_agreement(ledger: Ledger) -> float:
    """What a lone candidate is taken to have. It is coarse, so that its drift orders nothing."""
    return round(ledger.agreement, 1) if ledger.comparisons else _USUAL_AGREEMENT


def quality(answer: Answer, agreement: float) -> float:
    if not str(answer.outcome).strip():
        return 0.0
    by_confidence = _USUAL_CONFIDENCE if answer.confidence is None else answer.confidence
    by_agreement = _FACTOR_IF_ALONE + (1 - _FACTOR_IF_ALONE) * agreement
    by_checks = math.pow(_FACTOR_PER_WARNING, len(answer.warnings))
    if answer.repaired:
        by_checks *= _FACTOR_IF_REPAIRED
    return round(by_confidence * by_agreement * by_checks, 4)
