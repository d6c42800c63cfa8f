"""How much longer a translation is than its source, in the encoder's tokens."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# Added to both lengths, since a token more or less says little about a short text.
_SLACK = 5
# With few pairs to go by, the usual gap stays near 0.
_PRIOR_PAIRS = 3


def length_gap(source: Any, target: Any) -> Any:
    """A logarithm of their ratio, for numbers or arrays."""
    return np.log((target + _SLACK) / (source + _SLACK))


def usual_gap(gaps: Sequence[float]) -> float:
    """The median of the gaps, drawn towards 0 while there are few."""
    if not gaps:
        return 0.0
    return float(np.median(gaps)) * len(gaps) / (len(gaps) + _PRIOR_PAIRS)
