"""Which of a text's numbers are negative. A number is known here by its digits alone."""

import re

# A hyphen after a word or a number joins them, as in "COVID-19", "5-10" and "5 -10".
_NEGATIVE = re.compile(
    r"""
    (?=[-–－−mмマ零])  # which spares most places the other tests
    (?: (?: (?<![^\s(\[:=$€£¥\u3000-\u9fff]) (?<![\d%°]\s) [-–－] | (?<![\d\w]) − \s? | (?<=\D)− )
      | \b(?:minus|минус|мінус)\s | マイナス | 零下 )
    [$€£¥₹]? (?P<number>\d[\d.,]*+)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HAVE_A_SIGN = re.compile("[-–－−ナ零]|inus|нус")
_NUMBER = re.compile(r"\d[\d.,]*+")
_NOT_A_DIGIT = re.compile(r"\D")
_ANY_DASH_BEFORE = re.compile(r"[-‐‑‒–—－−~〜～▲△(] ?(?:[A-Z]{0,3} ?[$€£¥₹]? ?)$")
_LONGEST_SIGN = 8
# What says "below zero" or "less" without a sign, by its first letters.
_IN_WORDS = re.compile(
    r"""
    \b(?: m[ií]n[ou]+s | moins | meno | menos | eksi | min\b | n[eé]gati | ujemn | záporn
      | below | less\b | off\b | down\b | discount | loss | deficit | overdr | frost
      | unter\ (?:null|dem) | abzüglich | rabatt | weniger | verlust | nachlass
      | sous\ zéro | dessous | réduction | remise | bajo\ cero | descuento | sotto\ ?zero | sconto
      | abaixo | desconto | onder\ nul | korting | pod\ nulou | slev | poniżej | mráz | mraz
      | м[иі]нус | ниже | нижче | мороз | скидк | знижк | отрицат | від.ємн )
    | マイナス | 氷点下 | 零下 | [负負减減降折引] | オフ | 영하 | 마이너스 | سالب | ناقص | מינוס
    """,
    re.VERBOSE | re.IGNORECASE,
)


def negatives(text: str) -> set[str]:
    """The numbers that are plainly so."""
    if not _MAY_HAVE_A_SIGN.search(text):
        return set()
    return {digits_of(match["number"]) for match in _NEGATIVE.finditer(text)}


def positives(text: str) -> set[str]:
    """The numbers that have nothing, wherever they stand, that could be a minus sign."""
    if _IN_WORDS.search(text):
        return set()
    plain, dashed = set[str](), set[str]()
    for match in _NUMBER.finditer(text):
        start = match.start()
        has_dash = _ANY_DASH_BEFORE.search(text, max(start - _LONGEST_SIGN, 0), start)
        (dashed if has_dash else plain).add(digits_of(match[0]))
    return plain - dashed


def digits_of(number: str) -> str:
    """Without separators and the zeros at its end, so that 50.00 is 50 in any language."""
    return _NOT_A_DIGIT.sub("", number).rstrip("0")
