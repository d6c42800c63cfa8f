"""An editor who makes translations cease to be content-equivalent, as a news desk does."""

import re
from collections.abc import Iterable
from random import Random
from typing import NamedTuple

_OMITTED = 0.8
_ADDED = 0.8
_FEWEST_WORDS_ADDED = 3
# German sets its clauses off with commas.
_BETWEEN_CLAUSES = re.compile(r"(?<=[,.!?]) ")


class Edit(NamedTuple):
    text: str
    has_omission: bool
    has_addition: bool


class Editor:
    def __init__(self, background: Iterable[str], random: Random) -> None:
        """What the editor adds are clauses of the `background` lines."""
        self._random = random
        self._spare = [
            clause
            for line in background
            for clause in _BETWEEN_CLAUSES.split(line)
            if len(clause.split()) >= _FEWEST_WORDS_ADDED
        ]

    def edit(self, line: str) -> Edit:
        """Most lines gain a clause, and most lose one if they have several."""
        clauses = _BETWEEN_CLAUSES.split(line)
        omits = len(clauses) > 1 and self._random.random() < _OMITTED
        if omits:
            del clauses[self._random.randrange(len(clauses))]
        adds = self._random.random() < _ADDED
        if adds:
            place = self._random.randrange(len(clauses) + 1)
            clauses.insert(place, self._random.choice(self._spare))
        return Edit(" ".join(clauses), omits, adds)
