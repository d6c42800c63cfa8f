"""Which of Helsinki-NLP's OPUS-MT models translate a pair. They publish many more than these."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_text.languages import Language, closest_code

# Sources, then for each the targets that a model named opus-mt-SOURCE-TARGET translates into.
_BASE = {
    "en": "af az ca cs cy da de el es et eu fi fr ga gl he hi ht hu hy id is it mg mk ml mr mt nl "
    "ro ru sk sq sv sw tl uk ur xh",
    "cs": "de fi fr sv uk",
    "da": "de es fi fr ru",
    "de": "cs da el es et fi fr he hr hu is it lt nl pl uk",
    "es": "ca cs da de el et fi fr gl he hr it lt nl pl ro ru uk",
    "fi": "cs de es et fr hu it nl ro ru",
    "fr": "ca de el es he hr hu pl ro ru sk sl sv uk",
    "hu": "de fi fr sv uk",
    "it": "ca de es fr sv uk",
    "ja": "de es fr it nl",
    "zh": "de",
}
_BASE_INTO_ENGLISH = (
    "af ar az bg ca cs cy da de es et eu fi fr ga gl ha hi ht hu hy id ig is it ja ko mg mk ml mr "
    "mt nl pl ru sk sq sv th uk ur vi xh zh"
)
# The larger opus-mt-tc-big models. Those for ar-en, it-en and Korean are reported to be faulty.
_BIG_FROM_ENGLISH = "bg el es fi fr hu it lt tr"
_BIG_INTO_ENGLISH = "bg el et fi fr hu lt lv tr"
# Models that must be told their target: for each target, the token that chooses it.
_TOKENS_FROM_ENGLISH = {
    "tc-big-en-ar": {"ar": "ara"},
    "tc-big-en-et": {"et": "est"},
    "tc-big-en-lv": {"lv": "lav"},
    "tc-big-en-pt": {"pt": "por", "pt-BR": "pob"},
    "tc-big-en-ro": {"ro": "ron"},
    "tc-big-en-gmq": {"da": "dan", "sv": "swe"},
    "tc-big-en-zle": {"ru": "rus", "uk": "ukr"},
    "en-bg": {"bg": "bul"},
    "en-vi": {"vi": "vie"},
    "en-zh": {"zh": "cmn_Hans", "zh-Hant": "cmn_Hant"},
    "en-ROMANCE": {"pt": "pt", "pt-BR": "pt_BR"},
    "en-gmq": {"nb": "nob"},
    "en-gmw": {"af": "afr", "nl": "nld"},
    "en-sla": {
        "bs": "bos_Latn",
        "hr": "hrv",
        "pl": "pol",
        "sl": "slv",
        "sr": "srp_Cyrl",
        "sr-Latn": "srp_Latn",
    },
    "en-inc": {"bn": "ben", "gu": "guj", "or": "ori", "pa": "pan_Guru", "si": "sin"},
    "en-dra": {"kn": "kan", "ta": "tam", "te": "tel"},
    "en-trk": {"kk": "kaz_Cyrl", "uz": "uzb_Latn"},
    "en-mul": {"fa": "pes", "ja": "jpn", "ka": "kat", "ms": "zlm_Latn", "th": "tha"},
}
_GROUPS_INTO_ENGLISH = {
    "tc-big-gmq-en": "da nb sv",
    "tc-big-zle-en": "ru uk",
    "tc-big-zls-en": "hr sl sr",
    "tc-big-zlw-en": "cs pl",
    "gmw-en": "af de nl",
    "roa-en": "ca es gl it pt ro",
}


class OpusModel(NamedTuple):
    name: str
    tags: tuple[str, ...] = ()

    @property
    def is_big(self) -> bool:
        return self.name.startswith("opus-mt-tc-big-")

    @property
    def is_for_a_group(self) -> bool:
        """A group of languages has a longer code than a language."""
        return any(len(code) > 2 for code in self.name.split("-")[-2:])


def opus_models(pair: Pair) -> list[OpusModel]:
    source, target = Language.of(pair.source).code, Language.of(pair.target)
    models = [
        model
        for from_code, into_tag, model in _catalogue()
        if from_code == source and Language.of(into_tag) == target
    ]
    for name, tokens in _TOKENS_FROM_ENGLISH.items():
        if source == "en" and (into_tag := _closest_tag(pair.target, tokens)):
            models.append(OpusModel(f"opus-mt-{name}", (f">>{tokens[into_tag]}<<",)))
    return models


def _closest_tag(target: str, tags: Collection[str]) -> str | None:
    """The one with the target's region, or else the first for its language and script."""
    regional = "-".join([Language.of(target).code, target.rpartition("-")[2]])
    return regional if regional in tags else closest_code(target, tags)


def _catalogue() -> Iterator[tuple[str, str, OpusModel]]:
    """The source, the target and the model, of those that need no token."""
    for source, targets in _BASE.items():
        for target in targets.split():
            yield source, target, OpusModel(f"opus-mt-{source}-{target}")
    for source in _BASE_INTO_ENGLISH.split():
        yield source, "en", OpusModel(f"opus-mt-{source}-en")
    for target in _BIG_FROM_ENGLISH.split():
        yield "en", target, OpusModel(f"opus-mt-tc-big-en-{target}")
    for source in _BIG_INTO_ENGLISH.split():
        yield source, "en", OpusModel(f"opus-mt-tc-big-{source}-en")
    for group, sources in _GROUPS_INTO_ENGLISH.items():
        for source in sources.split():
            yield source, "en", OpusModel(f"opus-mt-{group}")
