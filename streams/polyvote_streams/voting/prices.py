"""What a system's cost means for `voting-2-audit`: a dear one must be better, or be needed."""

import math
from collections.abc import Mapping

from polyvote_streams.voting.policy import Ballot

# For each doubling of its cost, a system needs this much more expertise to rank as high.
_EXPERTISE_PER_DOUBLING = 0.02
# A dear system joins an audit only if the others agree less than this, lowered for each doubling.
_DOUBT = 0.8
_DOUBT_PER_DOUBLING = 0.85
# So that a free system is not infinitely cheaper.
_WIDEST_RATIO = 1024


def handicaps(costs: Mapping[str, float]) -> dict[str, float]:
    """How much more expertise each system needs, to rank as high as the cheapest."""
    doubled = _doublings(costs)
    return {system: _EXPERTISE_PER_DOUBLING * doubled.get(system, 0.0) for system in costs}


def with_dear_seats_in_doubt(audit: Ballot, costs: Mapping[str, float]) -> Ballot:
    """The audit with its cheapest rivals first. Past two seats, a dear one waits for a doubt."""
    doubled = _doublings(costs)
    leader, *rivals = audit.ranking[: audit.committee]
    rivals.sort(key=lambda system: doubled.get(system, 0.0))
    doubts = [
        _DOUBT * math.pow(_DOUBT_PER_DOUBLING, doubled[system])
        for system in rivals[1:]
        if system in doubled
    ]
    ranking = [leader, *rivals, *audit.ranking[audit.committee :]]
    return audit._replace(ranking=ranking, committee=audit.committee - len(doubts), doubts=doubts)


def _doublings(costs: Mapping[str, float]) -> dict[str, float]:
    """How often the lowest cost doubles to reach each one that is higher."""
    lowest = max(min(costs.values()), max(costs.values()) / _WIDEST_RATIO)
    return {system: math.log2(cost / lowest) for system, cost in costs.items() if cost > lowest > 0}
