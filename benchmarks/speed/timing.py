"""Time some work, and sum up the times."""

import time
from collections.abc import Callable
from statistics import median, quantiles
from typing import TypeVar

_Value = TypeVar("_Value")
Measurements = dict[str, float]


def timed(work: Callable[[], _Value]) -> tuple[float, _Value]:
    started = time.perf_counter()
    value = work()
    return time.perf_counter() - started, value


def spread(name: str, values: list[float]) -> Measurements:
    """The median, under the name itself, and the range."""
    return {name: median(values), f"{name}_lowest": min(values), f"{name}_highest": max(values)}


def latencies(name: str, seconds: list[float]) -> Measurements:
    p99 = quantiles(seconds, n=100, method="inclusive")[98] if len(seconds) > 1 else seconds[0]
    return {f"{name}_median_ms": median(seconds) * 1000, f"{name}_p99_ms": p99 * 1000}
