"""Spell numbers out, by CLDR's rules."""

from functools import lru_cache
from typing import TYPE_CHECKING

from polyvote_text.languages import Language

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_RULES_UNDER_ANOTHER_NAME = {"nb": "no"}
_LARGEST = 10**15


def can_spell(language: str) -> bool:
    return bool(_engines(language))


@lru_cache(maxsize=4096)
def spellings(number: int, language: str) -> frozenset[str]:
    """As a cardinal, an ordinal and a year, in each gender and case that the rules have."""
    if number > _LARGEST:
        return frozenset()
    spelled = (
        _spelled(number, engine, name)
        for engine in _engines(language)
        for name, rules in engine.rulesets.items()
        if name.startswith("spellout") and not rules.is_private
    )
    return frozenset(filter(None, spelled))


def _spelled(number: int, engine: "RbnfEngine", rules: str) -> str | None:
    from unicode_rbnf.engine import RbnfError

    try:
        return "".join(engine.iter_format_number(number, rules)).replace("\N{SOFT HYPHEN}", "")
    except (RbnfError, RecursionError):  # The library goes round in circles on a few rules.
        return None


@lru_cache(maxsize=64)
def _engines(language: str) -> list["RbnfEngine"]:
    """One for each variety, since a text in `fr` may well say "septante"."""
    from unicode_rbnf import RbnfEngine

    code = Language.of(language).code
    code = _RULES_UNDER_ANOTHER_NAME.get(code, code)
    engines = []
    for name in RbnfEngine.get_supported_languages():
        if name.partition("_")[0] == code:
            try:
                engines.append(RbnfEngine.for_language(name))
            except ValueError:  # It cannot read all the rules that it comes with.
                continue
    return engines
