"""Weighted means that grow with each measurement, and fade."""

from collections.abc import Mapping
from typing import NamedTuple


class Mean(NamedTuple):
    value: float = 0.0
    weight: float = 0.0

    def joined(self, value: float, weight: float) -> "Mean":
        if not weight:
            return self
        total = self.weight + weight
        return Mean(self.value + (value - self.value) * weight / total, total)

    def faded(self, half_lives: float) -> "Mean":
        return Mean(self.value, self.weight * 0.5**half_lives)


def rebased(measured: Mapping[str, float], known: Mapping[str, Mean]) -> dict[str, float]:
    """Shift the values to the level already known for these systems.

    Only their differences teach anything: the level depends on the text and on who was asked.
    """
    shift = Mean()
    for system, value in measured.items():
        shift = shift.joined(known[system].value - value, known[system].weight)
    return {system: value + shift.value for system, value in measured.items()}
