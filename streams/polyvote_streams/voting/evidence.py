"""How `voting-2-audit` turns priors, audits and feedback into a system's expertise.

Evidence is measured in bytes of source text, so a paragraph counts for more than a greeting.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from polyvote_streams.voting.copies import discounted_agreements
from polyvote_streams.voting.policy import Belief, Lesson, RequestFacts

# A prior starts with the weight of this much text, and fades, so that any prior can be overturned.
_PRIOR_BYTES = 3000
_PRIOR_HALF_LIFE_REQUESTS = 16
# Old evidence fades too, so that a system that was ruled out is heard again.
_HALF_LIFE_BYTES = 20_000
# With this much feedback, half of its correction is believed.
_TRUST_BYTES = 300


class Mean(NamedTuple):
    value: float
    weight: float

    def joined(self, value: float, weight: float) -> "Mean":
        total = self.weight + weight
        return Mean(self.value + (value - self.value) * weight / total, total) if weight else self

    def aged(self, text_bytes: int) -> "Mean":
        return Mean(self.value, self.weight * 0.5 ** (text_bytes / _HALF_LIFE_BYTES))


def scores(beliefs: Mapping[str, Belief], facts: RequestFacts) -> dict[str, Mean]:
    """Each system's audits, joined with what is left of its prior."""
    left = _PRIOR_BYTES * 0.5 ** (facts.ledger.requests / _PRIOR_HALF_LIFE_REQUESTS)
    found = {system: Mean(b.audit_score, b.audit_bytes) for system, b in beliefs.items()}
    for system, prior in facts.priors.items():
        found[system] = found[system].joined(prior, left)
    return found


def correction(belief: Belief) -> float:
    """How far agreement underrates the system, as far as feedback shows."""
    trust = belief.feedback_bytes / (belief.feedback_bytes + _TRUST_BYTES)
    return trust * belief.feedback_correction


def uncertainty(evidence_bytes: float) -> float:
    """The scores of a sentence of 100 bytes scatter by about 0.1."""
    return 1 / math.sqrt(evidence_bytes + 1)


def after_lesson(beliefs: Mapping[str, Belief], lesson: Lesson) -> dict[str, Belief]:
    agreement = dict(zip(lesson.agreement, discounted_agreements(lesson.similarities), strict=True))
    changed: dict[str, Belief] = {}
    # Two candidates always agree equally.
    if len(agreement) > 2:
        changed = _after_audit(beliefs, agreement, lesson.facts)
    if lesson.closeness:
        errors = {system: lesson.closeness[system] - agreement[system] for system in agreement}
        changed = _after_feedback({**beliefs, **changed}, errors, lesson.facts.text_bytes)
    return changed


def _after_audit(
    beliefs: Mapping[str, Belief], agreement: Mapping[str, float], facts: RequestFacts
) -> dict[str, Belief]:
    rebased = _rebased(agreement, scores(beliefs, facts))
    changed = {}
    for system, belief in beliefs.items():
        mean = Mean(belief.audit_score, belief.audit_bytes).aged(facts.text_bytes)
        if system in rebased:
            mean = mean.joined(rebased[system], facts.text_bytes)
        changed[system] = replace(belief, audit_score=mean.value, audit_bytes=mean.weight)
    return changed


def _after_feedback(
    beliefs: Mapping[str, Belief], errors: Mapping[str, float], text_bytes: int
) -> dict[str, Belief]:
    known = {system: Mean(b.feedback_correction, b.feedback_bytes) for system, b in beliefs.items()}
    # The extra byte centres the first corrections on zero.
    rebased = _rebased(errors, {s: Mean(value, weight + 1) for s, (value, weight) in known.items()})
    changed = {}
    for system, belief in beliefs.items():
        mean = known[system].aged(text_bytes)
        if system in rebased:
            mean = mean.joined(rebased[system], text_bytes)
        changed[system] = replace(
            belief, feedback_correction=mean.value, feedback_bytes=mean.weight
        )
    return changed


def _rebased(measured: Mapping[str, float], known: Mapping[str, Mean]) -> dict[str, float]:
    """Shift the values to the level already known for these systems.

    Only their differences teach anything: the level depends on the text and on who was asked.
    """
    shift = Mean(0.0, 0.0)
    for system, value in measured.items():
        shift = shift.joined(known[system].value - value, known[system].weight)
    return {system: value + shift.value for system, value in measured.items()}
