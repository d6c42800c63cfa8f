"""What a job asks of a system, apart from who asks and by when."""

from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_schemas.work import Example


class Question(NamedTuple):
    """Jobs with equal questions can share one answer of a system."""

    pair: Pair
    format: str
    text: str
    scope: str | None = None
    examples: tuple[Example, ...] = ()
    approved_units: tuple[Example, ...] = ()
