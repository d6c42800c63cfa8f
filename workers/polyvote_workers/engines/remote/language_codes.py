"""From a BCP 47 tag to the code that a service has for it."""

from collections.abc import Mapping

from babel.core import get_global

from polyvote_schemas.languages import primary_language
from polyvote_text.languages import Language


def service_code(tag: str, exceptions: Mapping[str, str]) -> str:
    """The closest of the service's `exceptions`, or else the bare language.

    A script that is not the language's usual one is kept. A service that lacks it then refuses,
    where it would have answered in the wrong script.
    """
    language = Language.of(tag)
    # CLDR turns a few codes into a locale, such as Dari's `prs` into `fa_AF`.
    code = primary_language(tag) if "_" in language.code else language.code
    with_script = f"{code}-{language.script}"
    is_usual_script = language.script == Language.of(code).script
    for key in [*_regional_tags(code, tag), with_script]:
        if key in exceptions:
            return exceptions[key]
    return exceptions.get(code, code) if is_usual_script else with_script


def _regional_tags(code: str, tag: str) -> list[str]:
    """The language with the tag's region, and then CLDR's parents: `es-MX`, `es-419`."""
    parents = get_global("parent_exceptions")
    regions = [subtag for subtag in tag.split("-")[1:] if len(subtag) in (2, 3)]
    locales = [f"{code}_{region}" for region in regions[:1]]
    while locales and locales[-1] in parents:
        locales.append(parents[locales[-1]])
    return [locale.replace("_", "-") for locale in locales]
