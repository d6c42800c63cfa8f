"""What a system's cost means for `voting-2-audit`: a dear one must be better, or be needed."""

import math
from collections.abc import Mapping

# For each doubling of its cost, a system needs this much more expertise to rank as high.
_EXPERTISE_PER_DOUBLING = 0.02
# A dear system joins an audit only if the others agree less than this, lowered for each doubling.
_DOUBT = 0.8
_DOUBT_PER_DOUBLING = 0.85
# So that a free system is not infinitely cheaper.
_WIDEST_RATIO = 1024


def doublings(costs: Mapping[str, float]) -> dict[str, float]:
    """How often the lowest cost doubles to reach each one that is higher."""
    lowest = max(min(costs.values()), max(costs.values()) / _WIDEST_RATIO)
    if lowest <= 0:
        return {}
    return {system: math.log2(cost / lowest) for system, cost in costs.items() if cost > lowest}


def handicap(doubled: float) -> float:
    return _EXPERTISE_PER_DOUBLING * doubled


def doubt(doubled: float) -> float:
    return _DOUBT * math.pow(_DOUBT_PER_DOUBLING, doubled)
