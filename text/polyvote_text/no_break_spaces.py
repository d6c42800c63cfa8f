"""Put back the no-break spaces beside a text's numbers, which models turn into plain ones."""

import re
from collections import defaultdict

_NO_BREAK = "\xa0\u202f"
# A number, or a placeholder that may stand for one, with the space on each side of it.
_NUMBER = re.compile(
    rf"""(?:(?<=(?P<before>\S)[ {_NO_BREAK}]))?
    (?P<number>\d++(?:[.,]\d++)*+|%[\d$.]{{0,8}}[dfisu]|\{{[^{{}}]{{0,64}}\}}++|<x\d+/>|\#(?!\w))
    (?:(?=[ {_NO_BREAK}](?P<after>\S)))?""",
    re.VERBOSE,
)
_SEPARATORS = str.maketrans("", "", ".,")


def with_no_break_spaces(source: str, translation: str) -> str:
    """Each number is known by its digits, and by its turn among those that have the same."""
    if not any(space in source for space in _NO_BREAK):
        return translation
    translated = _by_digits(translation)
    characters = list(translation)
    for digits, numbers in _by_digits(source).items():
        for number, other in zip(numbers, translated[digits], strict=False):
            if _is_alike(number["after"], other["after"]):
                _restore(characters, other.end(), source[number.end()])
            if _is_alike(number["before"], other["before"]):
                _restore(characters, other.start() - 1, source[number.start() - 1])
    return "".join(characters)


def _by_digits(text: str) -> defaultdict[str, list[re.Match[str]]]:
    numbers = defaultdict(list)
    for number in _NUMBER.finditer(text):
        numbers[number["number"].translate(_SEPARATORS)].append(number)
    return numbers


def _is_alike(neighbour: str | None, other: str | None) -> bool:
    """A word may have been translated. A sign such as € may have gone to the other side."""
    if neighbour is None or other is None:
        return False
    return neighbour == other or all(each.isalpha() or each == "." for each in (neighbour, other))


def _restore(characters: list[str], place: int, space: str) -> None:
    if space in _NO_BREAK:
        characters[place] = space
