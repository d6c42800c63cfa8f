"""How a language writes numbers and dates, according to Unicode's CLDR."""

import re
from functools import lru_cache

from babel import Locale, UnknownLocaleError

from polyvote_text.languages import Language

# What CLDR's compact formats leave out.
_OTHER_SCALES = {
    "en": {"hundred": 10**2, "grand": 10**3, "lakh": 10**5, "mn": 10**6, "crore": 10**7}
    | {"bn": 10**9, "tn": 10**12},
    "ja": {"割": 10, "百": 10**2, "千": 10**3},
    "ko": {"백": 10**2},
    "zh": {"百": 10**2, "千": 10**3, "萬": 10**4, "万": 10**4, "億": 10**8, "亿": 10**8},
}
_COMPACT_PATTERN = re.compile(r"(?P<zeros>0+)\s*(?P<word>[^0;]+)")


@lru_cache(maxsize=256)
def _locale(language: str) -> Locale:
    for name in (language.replace("-", "_"), Language.of(language).code):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale("root")


@lru_cache(maxsize=256)
def decimal_sign(language: str) -> str:
    return str(_locale(language).number_symbols["latn"]["decimal"])


@lru_cache(maxsize=256)
def scale_words(language: str) -> dict[str, int]:
    """What the words that follow a number multiply it by: "million", "mrd", "万", "k"."""
    scales = {"k": 10**3} | _OTHER_SCALES.get(Language.of(language).code, {})
    for by_plural_form in _locale(language).compact_decimal_formats.values():
        for by_magnitude in by_plural_form.values():
            for magnitude, written in by_magnitude.items():
                if compact := _COMPACT_PATTERN.fullmatch(written.pattern):
                    word = " ".join(compact["word"].replace("'", "").lower().split()).rstrip(".")
                    scales[word] = int(magnitude) // 10 ** (len(compact["zeros"]) - 1)
    return scales


def month_names(language: str, width: str) -> dict[str, int]:
    """The width is "wide" or "abbreviated"."""
    months = _locale(language).months
    return {
        name: number
        for context in ("format", "stand-alone")
        for number, name in months[context][width].items()
    }
