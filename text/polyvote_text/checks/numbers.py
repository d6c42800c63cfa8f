"""Whether a translation adds, drops or changes a number, or changes its sign or currency.

Numbers in digits that mean the same on both sides cancel out. Each that is left over must be found
on the other side in parts, as a date may be, or in words.
"""

import re
from collections import defaultdict

from polyvote_schemas.languages import Pair
from polyvote_text.numbers.conventions import can_spell
from polyvote_text.numbers.currencies import ANY_AMOUNT, Currencies, currencies_by_amount
from polyvote_text.numbers.digits import (
    Number,
    numbers_in_digits,
    scales_by_number,
    with_usual_digits,
    written_numbers,
)
from polyvote_text.numbers.in_words import (
    HALF,
    LARGEST_LISTED,
    folded,
    numbers_in_words,
    spells_out,
)
from polyvote_text.numbers.readings import Reading, Value, is_twelve_hours_out
from polyvote_text.numbers.signs import negatives, positives
from polyvote_text.source import Source, once

_DIGIT = re.compile(r"\d")
_FEWEST_DIGITS_TO_REGROUP = 4
_FRACTION_SIGN = re.compile("[¼-¾⅐-⅞]")
_FRACTION = re.compile(r"\d{0,4} ?[¼-¾⅐-⅞]|\b(?:\d{1,4} )?\d/\d\b|\b\d{1,4}[.,](?:5|25|75)\b")
_POWER_OF_METRES = re.compile(r"m\^?[23]\b")


def has_wrong_numbers(source: Source, translation: Source, pair: Pair) -> bool:
    before, after = source.text, translation.text
    if before == after:
        return False
    if not (_DIGIT.search(before) or _DIGIT.search(after)):
        return _changes_a_currency(source, translation, pair)
    before, after = with_usual_digits(before), with_usual_digits(after)
    both = source.derived(before), source.derived(after)
    if _changes_a_sign(*both) or _changes_a_currency(*both, pair):
        return True
    before, after = _without_what_signs_stand_for(before, after)
    return _differ_in_numbers(source.derived(before), after, pair)


def _changes_a_sign(source: Source, translation: Source) -> bool:
    return any(
        not _negatives(one).isdisjoint(positives(other.text))
        for one, other in ((source, translation), (translation, source))
        if _negatives(one)
    )


@once
def _negatives(text: Source) -> set[str]:
    return negatives(text.text)


def _changes_a_currency(source: Source, translation: Source, pair: Pair) -> bool:
    """One that is only left out, or only added, may go by a name that is not known here."""
    if not (before := _money(source, pair.source)):
        return False
    after = _money(translation, pair.target)
    for digits in before.keys() & after.keys() - {ANY_AMOUNT}:
        if before[digits].isdisjoint(after[digits]):
            return True
    in_source, in_translation = (frozenset[str]().union(*side.values()) for side in (before, after))
    is_dropped = any(map(in_translation.isdisjoint, before.values()))
    return is_dropped and any(map(in_source.isdisjoint, after.values()))


@once
def _money(text: Source, language: str) -> dict[str, Currencies]:
    return currencies_by_amount(text.text, language)


def _differ_in_numbers(source: Source, translation: str, pair: Pair) -> bool:
    if is_twelve_hours_out(source.text, translation) or _changes_a_scale(source, translation, pair):
        return True
    if sorted(written_numbers(source.text)) == sorted(written_numbers(translation)):
        return False
    dropped, added = _left_over(
        _numbers(source, pair.source), numbers_in_digits(translation, pair.target)
    )
    if _is_regrouped(dropped, added):
        return False
    if all(any(number.is_decimal for number in side) for side in (dropped, added)):
        return True  # 2.5 has the parts of 5.2, but is another number.
    return not (
        _are_found(dropped, added, translation, pair.target)
        and _are_found(added, dropped, source.text, pair.source)
    )


@once
def _numbers(source: Source, language: str) -> list[Number]:
    return numbers_in_digits(source.text, language)


@once
def _scales(source: Source, language: str) -> dict[str, set[int]]:
    return scales_by_number(source.text, language)


def _without_what_signs_stand_for(source: str, translation: str) -> tuple[str, str]:
    """The signs in ½ and m² are no digits, but the other side may write them so: 1/2, 0.5, m2."""
    source = _POWER_OF_METRES.sub("m ", source)
    translation = _POWER_OF_METRES.sub("m ", translation)
    if _FRACTION_SIGN.search(source + translation):
        return _FRACTION.sub(" ", source), _FRACTION.sub(" ", translation)
    return source, translation


def _changes_a_scale(source: Source, translation: str, pair: Pair) -> bool:
    """As where 2 billion becomes 2 Billionen, which is a thousand times as much."""
    before = _scales(source, pair.source)
    after = scales_by_number(translation, pair.target) if before else {}
    return any(before[number].isdisjoint(after[number]) for number in before.keys() & after.keys())


def _left_over(before: list[Number], after: list[Number]) -> tuple[list[Number], list[Number]]:
    """Those of each side that have no partner on the other."""
    places: defaultdict[Reading | str, list[int]] = defaultdict(list)
    for place, number in reversed(list(enumerate(after))):
        places[number.written].append(place)
        for reading in number.readings:
            places[reading].append(place)
    unpaired = dict(enumerate(after))

    def take_partner(key: Reading | str) -> bool:
        while places[key]:
            if unpaired.pop(places[key].pop(), None):
                return True
        return False

    # Exact copies go first, so that no number loses its partner to one that only may mean the same.
    rest = [number for number in before if not take_partner(number.written)]
    dropped = [number for number in rest if not any(map(take_partner, number.readings))]
    return dropped, list(unpaired.values())


def _is_regrouped(dropped: list[Number], added: list[Number]) -> bool:
    """As a telephone or account number may be."""
    before, after = (
        "".join(number.written for number in side).replace(" ", "") for side in (dropped, added)
    )
    return before == after and before.isdigit() and len(before) >= _FEWEST_DIGITS_TO_REGROUP


def _are_found(numbers: list[Number], others: list[Number], text: str, language: str) -> bool:
    """Whether each number is in the other text. `others` are the numbers left over there."""
    in_digits = {value for other in others for reading in other.readings for value in reading}
    missing = [
        number
        for number in numbers
        if not number.is_optional and not any(map(in_digits.issuperset, number.readings))
    ]
    if not missing:
        return True
    in_words, letters = numbers_in_words(text, language), folded(text)

    def is_found(value: Value) -> bool:
        if value in in_digits or value in in_words:
            return True
        if isinstance(value, str):
            return False
        if value != int(value):
            return value - int(value) == 0.5 and HALF in in_words
        if not can_spell(language):
            # Any word may be the number, unless other digits have taken its place.
            return value <= LARGEST_LISTED and not others
        return value > LARGEST_LISTED and spells_out(letters, int(value), language)

    return all(
        any(all(map(is_found, reading)) for reading in number.readings) for number in missing
    )
