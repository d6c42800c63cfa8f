"""A language's plural forms in Unicode's CLDR, and which of a source's messages makes each."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

from babel import Locale, UnknownLocaleError

from polyvote_schemas.languages import canonical, primary_language

FORMS = ("zero", "one", "two", "few", "many", "other")
# How a placeholder starts, in any syntax.
_PLACEHOLDER = re.compile(r"[%{#$]|:[a-z]|<x\d")
_NUMBER_OF_FORM = {"zero": 0, "one": 1, "two": 2}
# Every rule that gives a form to more than one whole number does so below this.
_NUMBERS = range(200)


def plural_sources(
    messages: Mapping[str, str], target: str, *, is_ordinal: bool = False
) -> dict[str, str]:
    """The target's forms in CLDR's order, each with the form of the message to translate for it.

    `messages` is the source's, by form. A language that CLDR lacks keeps the source's forms.
    """
    given = [form for form in FORMS if form in messages]
    numbers = _numbers_by_form(target, is_ordinal)
    if numbers is None or not given:
        return {form: form for form in given}
    general = given[-1]

    def source_of(form: str) -> str:
        if form not in messages:
            return general
        if form not in _NUMBER_OF_FORM:
            # English's ordinal `few` is the 3 of "3rd", which no other language's is.
            return general if is_ordinal else form
        # Russian says 21 as it says 1, so "One file" will not do there, though "%d file" will.
        has_larger_numbers = any(number > _NUMBER_OF_FORM[form] for number in numbers[form])
        omits_number = has_placeholder(messages[general]) and not has_placeholder(messages[form])
        return general if has_larger_numbers and omits_number else form

    return {form: source_of(form) for form in numbers}


def exact_forms(cases: Collection[str], target: str, *, is_ordinal: bool = False) -> set[str]:
    """The forms whose every number has a case of its own, such as `=1`."""
    by_form = _numbers_by_form(target, is_ordinal) or {}
    return {
        form
        for form, numbers in by_form.items()
        if numbers and all(f"={number}" in cases for number in numbers)
    }


def has_placeholder(message: str) -> bool:
    return _PLACEHOLDER.search(message) is not None


@lru_cache(maxsize=64)
def _numbers_by_form(language: str, is_ordinal: bool) -> dict[str, list[int]] | None:
    """A language's forms, each with the small whole numbers that take it."""
    try:
        locale = Locale.parse(primary_language(canonical(language)))
    except (UnknownLocaleError, ValueError):
        return None
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    forms = [form for form in FORMS if form in rule.tags or form == "other"]
    return {form: [number for number in _NUMBERS if rule(number) == form] for form in forms}
