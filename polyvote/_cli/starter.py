"""The ecosystem file that `polyvote init` writes."""

import json
from typing import NamedTuple

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_text.languages import Language, closest_code
from polyvote_workers.models.m2m100_codes import M2M100_CODES
from polyvote_workers.models.opus_mt import OpusModel, opus_models

# Two candidates always agree with each other equally, so a vote takes three.
_QUORUM = 3
_NOT_IN_NLLB = {"br", "fy"}
_SHARE = "share = true  # A new task starts from what earlier tasks learned."


class _Model(NamedTuple):
    hub_name: str
    note: str
    tags: tuple[str, ...] = ()


_M2M100 = [
    _Model("facebook/m2m100_1.2B", "M2M-100, 100 languages. About 5 GB to download. Licence: MIT."),
    _Model("facebook/m2m100_418M", "The smaller M2M-100. About 2 GB to download. Licence: MIT."),
]
_NLLB = _Model(
    "facebook/nllb-200-distilled-600M",
    "NLLB-200. About 2.5 GB to download. Licence: CC-BY-NC-4.0, so NOT FOR COMMERCIAL USE.",
)


def starter_ecosystem(pair: Pair, policy: str) -> str:
    """The three best models known for the pair, and any others commented out."""
    if Language.of(pair.source) == Language.of(pair.target):
        raise UsageError(f"{pair}: the source and the target are the same language")
    models = [_described(model) for model in opus_models(pair)]
    reads = closest_code(pair.source, M2M100_CODES, any_script=True)
    if reads and closest_code(pair.target, M2M100_CODES):
        models += _M2M100
    if not models:
        raise UsageError(
            f"{pair}: no OPUS-MT or M2M-100 model is known for this pair; "
            "write the ecosystem file yourself, with models that translate it"
        )
    chosen, spare = models[:_QUORUM], models[_QUORUM:]
    if _NOT_IN_NLLB.isdisjoint(Language.of(tag).code for tag in pair):
        spare.append(_NLLB)

    sections = [
        f"# The systems that translate {pair}. Models are downloaded and converted on first use.",
        f"[voting]\npolicy = {json.dumps(policy)}\n{_SHARE}",
        *(_system(model, pair) for model in chosen),
    ]
    if len(chosen) < _QUORUM:
        sections.append(
            f"# A vote takes {_QUORUM} systems. Until you add more, the votes are all ties."
        )
    if spare:
        sections.append("# To add one of the systems below, remove the # from its table.")
    sections += [_system(model, pair, switched_on=False) for model in spare]
    return "\n\n".join(sections) + "\n"


def _described(model: OpusModel) -> _Model:
    if model.is_big:
        kind, size = "The large OPUS-MT", "Under 1 GB"
    else:
        kind, size = "OPUS-MT", "About 300 MB"
    note = f"{kind}. {size} to download. Licence: Apache-2.0 or CC-BY-4.0; see its model card."
    return _Model(f"Helsinki-NLP/{model.name}", note, model.tags)


def _system(model: _Model, pair: Pair, *, switched_on: bool = True) -> str:
    name = model.hub_name.partition("/")[2].lower().replace(".", "_")
    table = [
        f"[systems.{name}]",
        'engine = "ctranslate2"',
        f'model = "{model.hub_name}"',
        f'pairs = ["{pair}"]',
    ]
    if model.tags:
        table.append(f"tags = {json.dumps(model.tags)}")
    if not switched_on:
        table = [f"# {line}" for line in table]
    return "\n".join([f"# {model.note}", *table])
