"""Find the numbers that are written in digits, each with all that it may mean."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from polyvote_text.numbers.conventions import decimal_sign, scale_words
from polyvote_text.numbers.readings import Reading, times, years
from polyvote_text.scripts import size_in_letters


class Number(NamedTuple):
    written: str
    readings: tuple[Reading, ...]
    is_decimal: bool = False
    is_optional: bool = False  # whether a good translation may have nothing for it


_GROUPED = r"""
    (?: [1-9]\d{0,2} (?P<separator>[.,'\ ]) \d{3} (?:(?P=separator)\d{3}){0,5}
      | [1-9]\d? (?:,\d\d){1,5} ,\d{3} )  # as in India
    (?!\d)
"""
# Bounded, so that a huge run of digits is read as several numbers.
_NUMBER = re.compile(
    rf"""
    (?=[\d.])  # which spares most places the other tests
    (?: (?P<whole>{_GROUPED}) (?:[.,](?P<fraction>\d{{1,9}}))?
      | \d{{1,24}} (?:[.,:]\d{{1,24}}){{0,5}}
      | (?<![\w.,])\.\d{{1,24}} )
    """,
    re.VERBOSE,
)
_SEPARATOR = re.compile(r"\D")
_LINK_OF_A_RANGE = re.compile(r" ?(?:[-–~〜]|[^\W\d]{1,4}-?) ?")
_ENDING_OF_A_SCALE = re.compile(r"(?<! )[a-zа-яů]*\.?")
_UNUSUAL = re.compile(r"[^\D0-9]|[\u00a0\u2009\u202f’٫٬．：・]|(?<=[０-９])[，、](?=[０-９]{3})")
_USUAL_SIGNS = {"’": "'", "٫": ".", "٬": ",", "．": ".", "・": ".", "：": ":", "，": ",", "、": ","}
_END_OF_A_NAME = re.compile(r"(?<=[a-zß-ÿ]{2})|(?<=\w_)")
# Chinese, Japanese and Korean count what others imply: 1日に is "daily", and 1人で is "alone".
_COUNTED_ONE = re.compile(r"1 ?[\u3040-\u9fff\uac00-\ud7a3]")
# Each of 24/7 and COVID-19 has a name without digits in many languages, and 20世纪90年代
# needs no century where it is "the 1990s".
_IN_AN_IDIOM = re.compile(r"24/7|(?<=24/)7|(?<=covid.)19|\d\d ?世[纪紀] ?\d0 ?年代", re.IGNORECASE)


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


def numbers_with_scales(text: str, language: str) -> Iterator[tuple[str, int, int]]:
    """Each number as it is written, where it starts, and where it or its "million" ends."""
    for match in _NUMBER.finditer(text):
        _, end = _scale_at(text, match.end(), language)
        ending = _ENDING_OF_A_SCALE.match(text, end) if end > match.end() else None
        yield match[0], match.start(), ending.end() if ending else end


def scales_by_number(text: str, language: str) -> dict[str, set[int]]:
    """What each number, as it is written, is multiplied by where a word such as "million" follows.

    A letter or two is more often a unit, and is left out.
    """
    scales: dict[str, set[int]] = {}
    for match in _NUMBER.finditer(text):
        scale, end = _scale_at(text, match.end(), language)
        if size_in_letters(text[match.end() : end]) > 2:
            scales.setdefault(match[0].replace(",", "."), set()).add(scale)
    return scales


def numbers_in_digits(text: str, language: str) -> list[Number]:
    """The text must have the usual digits."""
    numbers: list[Number] = []
    # For sums such as 3億5000万: the last scale, where its word ended, and the total up to there.
    last_scale, end_of_scale, total = 1, -1, Decimal(0)
    for match in _NUMBER.finditer(text):
        amounts = _amounts(match, language)
        scale, end = _scale_at(text, match.end(), language)
        scaled = [amount * scale for amount in amounts] if scale > 1 else []
        value = next(iter(scaled + amounts), Decimal(0))
        if match.start() == end_of_scale and 0 < value < last_scale:
            total += value
            numbers[-1] = Number(f"{total:f}", ((total,),))
        else:
            total = value
            if scale == 1 and (shared := _scale_of_a_range(text, end, language)) > 1:
                scaled = [amount * shared for amount in amounts]
            numbers.append(_number(match, amounts + scaled, language))
        last_scale, end_of_scale = scale, end
    return numbers


def _number(match: re.Match[str], amounts: list[Decimal], language: str) -> Number:
    is_decimal = _SEPARATOR.findall(match[0]) == [decimal_sign(language)]
    readings = (
        *((amount,) for amount in amounts),
        *times(match, is_decimal),
        *years(match),
        *_parts(match, is_decimal),
    )
    return Number(match[0], readings, is_decimal, _is_optional(match))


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


def _parts(match: re.Match[str], is_decimal: bool) -> Iterator[Reading]:
    """As a date, a list, a verse or a code."""
    parts = _SEPARATOR.split(match[0].lstrip("."))
    if match["whole"] and match["separator"] != " ":
        return
    if len(parts) == 2 and parts[1].startswith("0"):
        yield Decimal(parts[0]), parts[1]
        if is_decimal:  # 1.05 is not 1.5, though the date 1.05. is 1.5.
            return
    if len(parts) > 1 or _is_code(parts[0]):
        yield tuple(part if _is_code(part) else Decimal(part) for part in parts)


def _is_code(digits: str) -> bool:
    return len(digits) > 2 and digits.startswith("0")


def _is_optional(match: re.Match[str]) -> bool:
    """Whether it ends a name such as user42, or other languages may leave it unsaid."""
    patterns = (_END_OF_A_NAME, _COUNTED_ONE, _IN_AN_IDIOM)
    return any(pattern.match(match.string, match.start()) for pattern in patterns)


def _scale_of_a_range(text: str, position: int, language: str) -> int:
    """That of a range's second number, which the first may share, as in "3 to 5 million"."""
    link = _LINK_OF_A_RANGE.match(text, position)
    second = _NUMBER.match(text, link.end()) if link else None
    return _scale_at(text, second.end(), language)[0] if second else 1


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
    # 多 is "more than", and comes between: 300多万.
    return re.compile(rf"[ -]?多?({'|'.join(words)}) ?", re.IGNORECASE)
