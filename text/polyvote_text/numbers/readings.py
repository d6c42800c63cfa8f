"""What a number may mean, and the ways to read its match in a text as a time of day or a year."""

import re
from collections.abc import Iterator
from decimal import Decimal

# What is no quantity is a string, such as the code 007, whose zeros count.
Value = Decimal | str
# One way to read a number: 5:30 pm is (5, 30), and it is (17, 30).
Reading = tuple[Value, ...]

# The second kind is a soldier's: 0430.
_TIME = re.compile(r"(?P<hour>[01]?\d|2[0-4])(?:(?:[:.]|(?<=0\d))(?P<minute>[0-5]\d))?")
_AFTER_A_TIME = re.compile(
    r"""
    (?:\ ?(?:[-–]|to|and|or)\ ?[\d:.]{1,5})? \ ?  # the end of a range, as in 5-7 pm
    (?: (?P<half>[ap])\.?\ ?m\b | o'clock | uhr | h(?![a-z]) | heure | hod | [点點時时시] )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HALF_OF_THE_DAY = re.compile(r"\d ?[ap]\.? ?m\b", re.IGNORECASE)
_MIDNIGHT = re.compile(r"\b12(?:[:.][0-5]\d)? ?a\.? ?m\b", re.IGNORECASE)
_NOON = re.compile(r"\b12(?:[:.][0-5]\d)? ?p\.? ?m\b", re.IGNORECASE)
# On the 24-hour clock, and with no word after it that could say "at night".
_TWELVE_HUNDRED_HOURS = re.compile(
    r"\b12(?:[:.][0-5]\d)? ?(?:uhr|heures|hod|h ?(?:[0-5]\d)?)\b(?! \w)", re.IGNORECASE
)
_HOUR = r"(?<![\d:.])0?([1-9]|1[01])(?:[:.][0-5]\d)? ?"
_HOUR_BEFORE_NOON = re.compile(rf"{_HOUR}a\.? ?m\b", re.IGNORECASE)
_HOUR_AFTER_NOON = re.compile(rf"{_HOUR}p\.? ?m\b", re.IGNORECASE)
_HOUR_OF_TWENTY_FOUR = re.compile(rf"{_HOUR}(?:uhr|heures|h ?(?:[0-5]\d)?)\b", re.IGNORECASE)
_LATE_IN_THE_DAY = re.compile(r"mittag|abend|nacht|midi|soir|nuit|\bp\.? ?m\b", re.IGNORECASE)
_DECADE = re.compile(r"(?:1[89]|20)\d0(?:'?s|er| ?年代)")
# As in '98, 1981-87, 3/4/24 and 22年.
_SHORT_YEAR = re.compile(
    r"(?:(?<=')|(?<=\d{4}[-–/～])|(?<=/\d/)|(?<=/\d\d/))\d\d(?!\d)|\d\d(?:年|'?s\b|er)"
)
_DATE_WITH_A_SHORT_YEAR = re.compile(r"(\d\d?)\.(\d\d?)\.(\d\d)")
_CENTURIES = (1800, 1900, 2000)
_YEAR_BEFORE_JAPANESE_ERA = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}


def times(match: re.Match[str], is_decimal: bool) -> Iterator[Reading]:
    """On both clocks, and with and without its zero minutes."""
    time = _TIME.fullmatch(match[0])
    if not time:
        return
    after = _AFTER_A_TIME.match(match.string, match.end())
    hour, minute = int(time["hour"]), Decimal(time["minute"] or 0)
    if not (after or time["minute"]):
        # "Tonight at 9" may be "21 Uhr", but a mere 9 is not a mere 21.
        if 0 < hour < 12:
            yield _on_the_hour(hour + 12)
    elif after or not is_decimal:
        half_of_day = (after["half"] or "").lower() if after else ""
        for each in _hours(hour, half_of_day):
            yield Decimal(each), minute
            if not minute:
                yield from [(Decimal(each),), _on_the_hour(each)]


def is_twelve_hours_out(source: str, translation: str) -> bool:
    """Whether a time keeps its digits on the 24-hour clock, where they mean another time."""
    if not _HALF_OF_THE_DAY.search(source):
        return False
    return _makes_noon_of_midnight(source, translation) or _makes_morning_of_evening(
        source, translation
    )


def _makes_noon_of_midnight(source: str, translation: str) -> bool:
    """12:30 am is not 12.30 Uhr."""
    is_midnight = _MIDNIGHT.search(source) and not _NOON.search(source)
    return bool(is_midnight and _TWELVE_HUNDRED_HOURS.search(translation))


def _makes_morning_of_evening(source: str, translation: str) -> bool:
    """5:30 pm is not 5:30 Uhr, unless a word says that it is late in the day."""
    late = set(_HOUR_AFTER_NOON.findall(source)) - set(_HOUR_BEFORE_NOON.findall(source))
    if not late or _LATE_IN_THE_DAY.search(translation):
        return False
    return not late.isdisjoint(_HOUR_OF_TWENTY_FOUR.findall(translation))


def _on_the_hour(hour: int) -> Reading:
    return (f"{hour} o'clock",)


def _hours(hour: int, half_of_day: str) -> list[int]:
    if hour == 12 and half_of_day != "p":
        return [12, 0, 24]
    return [hour, hour + 12] if hour < 12 and half_of_day != "a" else [hour]


def years(match: re.Match[str]) -> Iterator[Reading]:
    """A short year in full, and a decade in short: the 1990s are "90er"."""
    text, start, written = match.string, match.start(), match[0]
    if _DECADE.match(text, start):
        century, decade = divmod(Decimal(written), 100)
        yield (decade or century + 1,)
    elif date := _DATE_WITH_A_SHORT_YEAR.fullmatch(written):
        day, month, year = map(Decimal, date.groups())
        yield from ((day, month, century + year) for century in _CENTURIES)
    elif written.isdigit():
        if era := _YEAR_BEFORE_JAPANESE_ERA.get(text[max(start - 2, 0) : start]):
            yield (era + Decimal(written),)
        elif _SHORT_YEAR.match(text, start):
            yield from ((century + Decimal(written),) for century in _CENTURIES)
