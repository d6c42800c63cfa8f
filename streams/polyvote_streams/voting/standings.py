"""How `voting-2-audit` turns its evidence into each system's expertise.

    expertise = agreement + correction by feedback − diffidence − the cost of its warnings

A system that has a reference score has that, joined with its feedback, in the place of all this.
"""

import math
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from polyvote_streams.voting.evidence import Mean, agreement_means, rebased
from polyvote_streams.voting.policy import Belief, RequestFacts

# How far the agreements of one sentence, of 100 bytes, scatter.
SENTENCE_SCATTER = 0.1
# With this much feedback, half of its correction is believed.
_TRUST_BYTES = 300
# A reference score weighs as much as this much feedback: about fifty sentences.
_REFERENCE_SCORE_BYTES = 5000
# Confidence differs between families of models, so it only parts systems that are this close.
_MOST_DIFFIDENCE = 0.06
_DIFFIDENCE_PER_NAT = 2.0
# Good translations raise warnings too, now and then.
_EXCUSED_SHARE = 0.05
_COST_IF_ALWAYS_WARNED = 0.3
_CHECKS_TO_HALF_BELIEVE = 20


class Standing(NamedTuple):
    expertise: float
    correction: float  # what references add to the system's agreement
    audit_bytes: float
    reference_bytes: float

    @property
    def uncertainty(self) -> float:
        return self.uncertainty_after(0)

    def uncertainty_after(self, audited_bytes: float) -> float:
        return uncertainty(max(self.audit_bytes + audited_bytes, self.reference_bytes))

    @property
    def reference_uncertainty(self) -> float:
        """That of what references alone have shown."""
        return uncertainty(self.reference_bytes)


def uncertainty(evidence_bytes: float) -> float:
    """A standard deviation, which is `SENTENCE_SCATTER` after one sentence."""
    return 1 / math.sqrt(evidence_bytes + 1)


def standings(beliefs: Mapping[str, Belief], facts: RequestFacts) -> dict[str, Standing]:
    agreements = agreement_means(beliefs, facts)
    reference_scores = rebased(facts.reference_scores, agreements)
    known = [mean.value for mean in agreements.values() if mean.weight]
    typical = fmean(known or reference_scores.values() or [0.0])
    diffidences = _diffidences(beliefs)
    found = {}
    for system, belief in beliefs.items():
        audits = agreements[system]
        agreement = audits.value if audits.weight else typical
        if system in reference_scores:
            score = Mean(reference_scores[system], _REFERENCE_SCORE_BYTES)
            score = score.joined(agreement + belief.feedback_correction, belief.feedback_bytes)
            correction, reference_bytes = score.value - agreement, score.weight
            expertise = score.value
        else:
            correction, reference_bytes = _correction(belief), belief.feedback_bytes
            expertise = agreement + correction - diffidences.get(system, 0.0)
        expertise -= cost_of_warnings(belief)
        found[system] = Standing(expertise, correction, audits.weight, reference_bytes)
    return found


def _correction(belief: Belief) -> float:
    trust = belief.feedback_bytes / (belief.feedback_bytes + _TRUST_BYTES)
    return trust * belief.feedback_correction


def _diffidences(beliefs: Mapping[str, Belief]) -> dict[str, float]:
    """How far each system's confidence is below the surest one's. One with none loses nothing."""
    levels = {name: each.log_confidence for name, each in beliefs.items() if each.confidence_bytes}
    surest = max(levels.values(), default=0.0)
    return {
        system: min(_DIFFIDENCE_PER_NAT * (surest - level), _MOST_DIFFIDENCE)
        for system, level in levels.items()
    }


def cost_of_warnings(belief: Belief) -> float:
    believed_share = belief.warned_share * belief.checks / (belief.checks + _CHECKS_TO_HALF_BELIEVE)
    return _COST_IF_ALWAYS_WARNED * max(believed_share - _EXCUSED_SHARE, 0.0)
