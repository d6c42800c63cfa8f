"""Protection's plans, which yield the texts that they want translated, and are sent the replies."""

from collections.abc import Iterable
from typing import TypeVar

from polyvote_schemas.messages import Failure
from polyvote_workers.engines.drafts import Draft, Reply
from polyvote_workers.plans import Planned
from polyvote_workers.plans import together as together

_Result = TypeVar("_Result")
Plan = Planned[str, Reply, _Result]


def as_repaired(reply: Reply) -> Reply:
    return reply if isinstance(reply, Failure) else reply._replace(repaired=True)


def all_of(plans: Iterable[Plan[Reply]]) -> Plan[list[Draft] | Failure]:
    """Run the plans together, and fail if any of them does."""
    drafts = []
    for reply in (yield from together(plans)):
        if isinstance(reply, Failure):
            return reply
        drafts.append(reply)
    return drafts
