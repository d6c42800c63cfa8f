"""Agreement in which systems that copy each other share one voice."""

import math
from collections.abc import Sequence

# Raised to this power, a similarity is near 1 for a copy and near 0 for ordinary agreement.
_COPY_EXPONENT = 4


def discounted_agreements(similarities: Sequence[Sequence[float]]) -> list[float]:
    """Each of two or more candidates' similarity to the others, weighted by their voices."""
    everyone = range(len(similarities))
    others = [[other for other in everyone if other != one] for one in everyone]
    voices = []
    for one in everyone:
        copies = math.fsum(similarities[one][other] ** _COPY_EXPONENT for other in others[one])
        voices.append(1 / (1 + copies))
    agreements = []
    for one in everyone:
        support = math.fsum(voices[other] * similarities[one][other] for other in others[one])
        agreements.append(support / math.fsum(voices[other] for other in others[one]))
    return agreements
