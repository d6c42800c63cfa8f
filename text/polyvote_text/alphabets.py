"""The letters that one language writes and another does not."""

from functools import lru_cache

import regex

from polyvote_text.languages import Language

# The codes that stand for a variant of a script, or for a mixture.
_UNICODE_SCRIPTS = {
    "Aran": {"Arab"},
    "Hans": {"Hani"},
    "Hant": {"Hani"},
    "Jpan": {"Hani", "Hira", "Kana"},
    "Kore": {"Hang"},
}


@lru_cache(maxsize=1024)
def letters_foreign_to(language: str, *, of: str) -> regex.Pattern[str] | None:
    """Matches a run of the letters of `of` that `language` lacks. None if none are known.

    Latin letters are foreign to no language, since names and terms keep them everywhere.
    """
    own = _scripts(language)
    foreign = _scripts(of) - own - {"Latn"}
    if not (own and foreign):
        return None
    try:
        return regex.compile("[" + "".join(rf"\p{{Script={name}}}" for name in foreign) + "]+")
    except regex.error:  # A tag may name any script at all.
        return None


def _scripts(language: str) -> set[str]:
    script = Language.of(language).script
    return _UNICODE_SCRIPTS.get(script, {script}) if script else set()
