"""Which of Helsinki-NLP's OPUS-MT models translate a pair. They publish many more than these."""

from collections.abc import Iterator
from typing import NamedTuple

from polyvote_schemas.languages import Pair
from polyvote_text.languages import Language

# Sources, then for each the targets that a model named opus-mt-SOURCE-TARGET translates into.
_BASE = {
    "en": "af az bg ca cs cy da de el es et eu fi fr ga gl he hi ht hu hy id is it mg mk ml mr mt "
    "nl ro ru sk sq sv sw tl uk ur vi xh",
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
_BIG_FROM_ENGLISH = "bg el es et fi fr hu it lt lv pt ro tr"
_BIG_INTO_ENGLISH = "bg el et fi fr hu lt lv tr"
# Models for a group of languages: for each target, the token that chooses it.
_GROUPS_FROM_ENGLISH = {
    "tc-big-en-ar": {"ar": "ara"},
    "tc-big-en-gmq": {"da": "dan", "sv": "swe"},
    "tc-big-en-zle": {"uk": "ukr"},
    "en-zh": {"zh": "cmn_Hans", "zh-Hant": "cmn_Hant"},
    "en-gmq": {"nb": "nob"},
    "en-sla": {"bs": "bos_Latn", "hr": "hrv", "pl": "pol", "sl": "slv", "sr": "srp_Cyrl"},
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
    "roa-en": "pt ro",
}


class OpusModel(NamedTuple):
    name: str
    tags: tuple[str, ...] = ()

    @property
    def is_big(self) -> bool:
        return self.name.startswith("opus-mt-tc-big-")


def opus_models(pair: Pair) -> list[OpusModel]:
    """The larger models first."""
    source, target = Language.of(pair.source).code, Language.of(pair.target)
    models = [
        model
        for from_code, into_tag, model in _catalogue()
        if from_code == source and Language.of(into_tag) == target
    ]
    return sorted(models, key=lambda model: not model.is_big)


def _catalogue() -> Iterator[tuple[str, str, OpusModel]]:
    for source, targets in _BASE.items():
        for target in targets.split():
            yield source, target, OpusModel(f"opus-mt-{source}-{target}")
    for source in _BASE_INTO_ENGLISH.split():
        yield source, "en", OpusModel(f"opus-mt-{source}-en")
    for target in _BIG_FROM_ENGLISH.split():
        yield "en", target, OpusModel(f"opus-mt-tc-big-en-{target}")
    for source in _BIG_INTO_ENGLISH.split():
        yield source, "en", OpusModel(f"opus-mt-tc-big-{source}-en")
    for group, tokens in _GROUPS_FROM_ENGLISH.items():
        for target, token in tokens.items():
            yield "en", target, OpusModel(f"opus-mt-{group}", (f">>{token}<<",))
    for group, sources in _GROUPS_INTO_ENGLISH.items():
        for source in sources.split():
            yield source, "en", OpusModel(f"opus-mt-{group}")
