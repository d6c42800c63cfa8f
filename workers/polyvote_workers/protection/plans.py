"""Plans: generators that yield the texts they want translated, and are sent the replies.

So each text's attempts read from top to bottom, while the engine still gets one batch a round.
"""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import TypeVar

from polyvote_schemas.messages import Failure
from polyvote_workers.engines.drafts import Draft, Reply

_Result = TypeVar("_Result")
Plan = Generator[list[str], list[Reply], _Result]


def as_repaired(reply: Reply) -> Reply:
    return reply if isinstance(reply, Failure) else reply._replace(repaired=True)


def together(plans: Iterable[Plan[Reply]]) -> Plan[list[Reply]]:
    """Run the plans side by side: each round asks for what all of them want."""
    running = list(plans)
    results: dict[int, Reply] = {}
    replies: dict[int, list[Reply] | None] = dict.fromkeys(range(len(running)))
    while True:
        wanted: dict[int, list[str]] = {}
        for index, reply in replies.items():
            try:
                wanted[index] = running[index].send(reply) if reply else next(running[index])
            except StopIteration as finished:
                results[index] = finished.value
        texts = [text for asked in wanted.values() for text in asked]
        if not texts:
            break
        answers = iter((yield texts))
        replies = {index: list(islice(answers, len(asked))) for index, asked in wanted.items()}
    return [results[index] for index in range(len(running))]


def all_of(plans: Iterable[Plan[Reply]]) -> Plan[list[Draft] | Failure]:
    """Run the plans together, and fail if any of them does."""
    drafts = []
    for reply in (yield from together(plans)):
        if isinstance(reply, Failure):
            return reply
        drafts.append(reply)
    return drafts
