"""English sentences of varied length. None repeats, since a worker decodes a repeat only once."""

from itertools import product
from random import Random

from polyvote import Request

_WHO = ["The doctor", "My neighbour", "Our new manager", "A young teacher", "The city council"]
_WHO += ["Her brother", "The driver", "An old friend", "The company", "Every customer"]
_WHAT = ["bought a small house", "opened the window", "will read the report", "sold two bicycles"]
_WHAT += ["wants to visit the museum", "wrote a long letter", "has changed the password"]
_WHAT += ["is waiting for the train", "cannot find the key", "must pay the bill"]
_WHERE = ["", " in Berlin", " near the station", " with the children", " at the end of the street"]
_WHEN = ["", " today", " after lunch", " before the meeting"]
_WHY = ["", "", ", because it is important", ", although the weather was bad"]
_WHY += [", and nobody in the office was surprised"]


def sentences(count: int, seed: int = 0) -> list[str]:
    parts = product(_WHO, _WHAT, _WHERE, _WHEN, _WHY)
    every = sorted({f"{who} {''.join(rest)}." for who, *rest in parts})
    return Random(seed).sample(every, count)


def twenty_tasks(lines: int) -> list[tuple[str, Request]]:
    texts = sentences(20 * lines)
    return [(f"task-{number % 20}", Request(text, "en", "de")) for number, text in enumerate(texts)]
