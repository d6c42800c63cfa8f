"""Find and cut the repetitions that a decoder falls into."""

from typing import NamedTuple

_LONGEST_PERIOD = 24


class Loop(NamedTuple):
    """`tokens[start:end]` only repeats the `period` tokens before it."""

    start: int
    end: int
    period: int


def find_loop(tokens: list[str]) -> Loop | None:
    """The first stretch of words that comes round a third time, or twice if that is all."""
    # A quick way out for ordinary sentences, in which most tokens differ.
    if len(set(tokens)) * 4 > len(tokens) * 3:
        return None
    for period in range(1, min(len(tokens) // 2, _LONGEST_PERIOD) + 1):
        start = period
        for end in range(period, len(tokens) + 1):
            if end < len(tokens) and tokens[end] == tokens[end - period]:
                continue
            is_doubled = start == end - start == period and end == len(tokens)
            if end - start > period or is_doubled:
                repeated = "".join(tokens[start - period : start])
                if any(map(str.isalpha, repeated)):
                    return Loop(start, end, period)
            start = end + 1
    return None


def without_loops(tokens: list[str]) -> list[str]:
    while loop := find_loop(tokens):
        start, end, period = loop
        if end < len(tokens):
            # Cut whole rounds only, because what follows may complete a word that one began.
            tokens = tokens[:start] + tokens[end - (end - start) % period :]
        else:
            tokens = tokens[: start - 1] if tokens[start - 1] == "," else tokens[:start]
    return tokens
