"""From BCP 47 tags to the names and codes that models use, by way of Unicode's CLDR."""

from collections.abc import Iterable
from typing import NamedTuple

from babel import Locale
from babel.core import get_global

# Where the models equate codes that CLDR keeps apart, or the reverse (Twi is not Akan).
_SAME_LANGUAGE = {
    "ajp": "ajp",
    "fuv": "ff",
    "no": "nb",
    "nor": "nb",
    "ns": "nso",
    "pbt": "ps",
    "quy": "qu",
    "tgl": "fil",
    "tl": "fil",
    "tw": "tw",
    "twi": "tw",
}


class Language(NamedTuple):
    """One spelling for each language: `de`, `deu-Latn` and `de-AT` are all ("de", "Latn")."""

    code: str
    script: str | None

    @classmethod
    def of(cls, tag: str) -> "Language":
        written, *subtags = tag.replace("_", "-").split("-")
        code = _SAME_LANGUAGE.get(written) or get_global("language_aliases").get(written, written)
        likely = get_global("likely_subtags")
        usual = next((likely[f"{code}_{s}"] for s in subtags if f"{code}_{s}" in likely), None)
        subtags += (usual or likely.get(code, "")).split("_")[1:]
        script = next((s for s in subtags if len(s) == 4 and s.isalpha()), None)
        return cls(code, "Kore" if script == "Hang" else script)


def english_name(tag: str) -> str | None:
    code = Language.of(tag).code
    name = None if code in ("und", "mul", "zxx") else Locale("en").languages.get(code)
    return str(name) if name else None


def full_name(tag: str) -> str:
    """With its script and region: `pt-BR` is "Portuguese (Brazil)"."""
    english = Locale("en")
    subtags = [english.scripts.get(s) or english.territories.get(s) or s for s in tag.split("-")]
    name = english_name(tag)
    return f"{name} ({', '.join(subtags[1:])})" if name and subtags[1:] else name or tag


def closest_code(tag: str, codes: Iterable[str], *, any_script: bool = False) -> str | None:
    """Which of a model's codes, such as `de` or `zho_Hant`, stands for the tag."""
    wanted = Language.of(tag)
    scripts = {c: known.script for c in codes if (known := Language.of(c)).code == wanted.code}
    exact = [code for code, script in scripts.items() if script == wanted.script]
    others = list(scripts) if any_script or wanted.script is None else []
    return next(iter(exact + others), None)
