"""Find the numbers that are written in digits, each with all that it may mean."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from polyvote_text.numbers.conventions import decimal_sign, scale_words

# A code such as 007 is a string, since its zeros count.
Value = Decimal | str
# One way to read a number: 5:30 pm is (5, 30), and it is (17, 30).
Reading = tuple[Value, ...]


class Number(NamedTuple):
    written: str
    readings: tuple[Reading, ...]
    is_optional: bool = False  # whether a good translation may have nothing for it


_GROUPED = r"""
    (?: [1-9]\d{0,2} (?P<separator>[.,'\ ]) \d{3} (?:(?P=separator)\d{3}){0,5}
      | [1-9]\d? (?:,\d\d){1,5} ,\d{3} )  # as in India
    (?!\d)
"""
# Bounded, so that a huge run of digits is read as several numbers.
_NUMBER = re.compile(
    rf"""
    (?P<whole>{_GROUPED}) (?:[.,](?P<fraction>\d{{1,9}}))?
    | \d{{1,24}} (?:[.,:]\d{{1,24}}){{0,5}}
    | (?<![\w.,])\.\d{{1,24}}
    """,
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"\D")
_UNUSUAL = re.compile(r"[^\D0-9]|[\u00a0\u2009\u202f’٫٬．：]|(?<=[０-９])，(?=[０-９])")
_USUAL_SIGNS = {"’": "'", "٫": ".", "٬": ",", "．": ".", "：": ":", "，": ","}
_TIME = re.compile(r"(?P<hour>[01]?\d|2[0-4])(?:[:.](?P<minute>[0-5]\d))?")
_AFTER_AN_HOUR = re.compile(
    r"""
    (?:\ ?(?:[-–]|to|and|or)\ ?[\d:.]{1,5})? \ ?
    (?: (?P<half>[ap])\.?\ ?m\b | o'clock | uhr | h(?![a-z]) | heure | hod | [点點時时시] )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DECADE = re.compile(r"(?:1[89]|20)\d0(?:'?s|er|\ ?年代)")
_END_OF_A_NAME = re.compile(r"(?<=[a-zß-ÿ]{2})|(?<=\w_)")
# Chinese, Japanese and Korean count what others imply: 1日に is "daily", and 1人で is "alone".
_COUNTED_ONE = re.compile(r"1 ?[\u3040-\u9fff\uac00-\ud7a3]")


def with_usual_digits(text: str) -> str:
    """With ASCII's digits and separators in the place of any others."""
    return text if text.isascii() else _UNUSUAL.sub(_usual, text)


def _usual(match: re.Match[str]) -> str:
    character = match[0]
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    return _USUAL_SIGNS.get(character, " ")


def written_numbers(text: str) -> list[str]:
    return [match[0] for match in _NUMBER.finditer(text)]


def numbers_in_digits(text: str, language: str) -> list[Number]:
    """The text must have the usual digits."""
    numbers: list[Number] = []
    # For sums such as 3億5000万: where the last scale word ended, and the total up to there.
    end_of_scale, total = -1, Decimal(0)
    for match in _NUMBER.finditer(text):
        amounts = _amounts(match, language)
        scale, end = _scale_at(text, match.end(), language)
        scaled = [amount * scale for amount in amounts] if scale > 1 else []
        readings = [(amount,) for amount in amounts + scaled] + list(_readings_in_parts(match))
        number = Number(match[0], tuple(readings), _is_optional(match))
        value = next(iter(scaled + amounts), Decimal(0))
        if match.start() == end_of_scale and 0 < value < total / 2:
            total += value
            numbers[-1] = Number(numbers[-1].written, ((total,),))
        else:
            total = value
            numbers.append(number)
        end_of_scale = end if scaled else -1
    return numbers


def _amounts(match: re.Match[str], language: str) -> list[Decimal]:
    """What it comes to as one quantity. 1.250 is ambiguous where the dot is the decimal sign."""
    written = match[0]
    amounts = []
    if match["whole"]:
        amounts.append(Decimal(f"{_SEPARATOR.sub('', match['whole'])}.{match['fraction'] or 0}"))
    separators = _SEPARATOR.findall(written)
    decimal_signs = [decimal_sign(language)] if match["whole"] else [".", ","]
    if len(separators) == 1 and separators[0] in decimal_signs:
        amounts.append(Decimal(written.replace(",", ".")))
    elif not separators and not _is_code(written):
        amounts.append(Decimal(written))
    return amounts


def _readings_in_parts(match: re.Match[str]) -> Iterator[Reading]:
    """As a time, a decade, a date, a list or a code."""
    written = match[0]
    yield from _times(match)
    if _DECADE.match(match.string, match.start()):
        century, decade = divmod(Decimal(written[:4]), 100)
        yield from [(decade,), (century + 1, decade)]
    parts = _SEPARATOR.split(written.lstrip("."))
    if match["whole"] and match["separator"] != " ":
        return
    if len(parts) > 1 or _is_code(written):
        yield tuple(part if _is_code(part) else Decimal(part) for part in parts)


def _is_code(digits: str) -> bool:
    return len(digits) > 2 and digits.startswith("0")


def _times(match: re.Match[str]) -> Iterator[Reading]:
    time = _TIME.fullmatch(match[0])
    after = _AFTER_AN_HOUR.match(match.string, match.end())
    if not time or not (after or time["minute"]):
        return
    hour, minute = Decimal(time["hour"]), Decimal(time["minute"] or 0)
    is_am = after is not None and after["half"] in ("a", "A")
    is_pm = after is not None and after["half"] in ("p", "P")
    hours = [hour]
    if hour == 12 and not is_pm:
        hours += [Decimal(0), Decimal(24)]
    elif hour < 12 and not is_am and (after or ":" in match[0]):
        hours.append(hour + 12)
    for each in hours:
        yield each, minute
        if not minute:
            yield (each,)


def _is_optional(match: re.Match[str]) -> bool:
    """Whether it ends a name such as user42, or is a one that other languages leave unsaid."""
    text, start = match.string, match.start()
    return bool(_END_OF_A_NAME.match(text, start) or _COUNTED_ONE.match(text, start))


def _scale_at(text: str, position: int, language: str) -> tuple[int, int]:
    """What the words at the position multiply by, and where they end. 千万 is two of them."""
    scale = 1
    for _ in range(2):
        if word := _scale_pattern(language).match(text, position):
            scale *= scale_words(language).get(word[1].lower(), 1)
            position = word.end()
    return scale, position


@lru_cache(maxsize=256)
def _scale_pattern(language: str) -> re.Pattern[str]:
    # A long word may take an ending, but the m of "5 miles" is no million.
    words = [
        re.escape(word) + ("" if len(word) > 4 or not word.islower() else r"(?![^\W\d])")
        for word in sorted(scale_words(language), key=len, reverse=True)
    ]
    return re.compile(rf"[ -]?多?({'|'.join(words)}) ?", re.IGNORECASE)
