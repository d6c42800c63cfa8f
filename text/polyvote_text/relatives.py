"""Which languages are so alike that a sentence of one may pass for the other."""

from functools import lru_cache

from polyvote_text.languages import Language

_FAMILIES = (
    {"af", "nl", "li"},
    {"ar", "ary", "arz", "ajp", "apc", "acm", "aeb", "ars"},
    {"bg", "mk"},
    {"bs", "hr", "sr", "cnr"},
    {"ca", "oc"},
    {"cs", "sk"},
    {"da", "nb", "nn", "sv"},
    {"de", "gsw", "lb"},
    {"en", "sco", "pcm"},
    {"es", "gl", "pt", "ast", "an", "ext"},
    {"hi", "bho", "mai", "mag", "awa"},
    {"id", "ms"},
    {"xh", "zu"},
    # Japanese is no relative of these, but a headline may have only the characters they share.
    {"zh", "yue", "wuu", "lzh", "ja"},
)


@lru_cache(maxsize=1024)
def are_one_language(first: str, second: str) -> bool:
    """As `en` and `en-GB` are, or `zh-Hans` and `zh-Hant`."""
    return Language.of(first).code == Language.of(second).code


@lru_cache(maxsize=1024)
def may_share_words(first: str, second: str) -> bool:
    codes = {Language.of(first).code, Language.of(second).code}
    return any(codes <= family for family in _FAMILIES)
