"""M2M-100 (Fan et al., 2021), and NLLB-200, which differs from it only in its tokeniser."""

from pathlib import Path
from typing import Any

import numpy as np

from polyvote_workers.models.conversion import sinusoidal, vocabulary
from polyvote_workers.models.conversion.checkpoint import Checkpoint
from polyvote_workers.models.files import read_json, unusable
from polyvote_workers.models.m2m100_codes import M2M100_CODES

_DEFAULTS = {"activation_function": "relu", "scale_embedding": True}


def convert(folder: Path, config: dict[str, Any], weights: Checkpoint) -> Any:
    half = config["d_model"] // 2
    # fairseq counts positions from just past the index of <pad>.
    positions = np.arange(sinusoidal.POSITIONS) + config.get("pad_token_id", 1) + 1
    angles = np.outer(positions, 10_000.0 ** (-np.arange(half) / (half - 1)))
    spec = sinusoidal.transformer(_DEFAULTS | config, weights, angles, pre_norm=True)

    tokens = vocabulary.in_row_order(_ids(folder), len(spec.decoder.embeddings.weight))
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = tokens[config.get("decoder_start_token_id", 2)]
    return spec


def _ids(folder: Path) -> dict[str, int]:
    if (folder / "tokenizer.json").exists():
        return vocabulary.ids_in_tokenizer_json(folder / "tokenizer.json")
    if not (folder / "vocab.json").exists():
        raise unusable(f"{folder} has neither vocab.json (M2M-100) nor tokenizer.json (NLLB)")
    codes = vocabulary.tokenizer_config(folder).get("language_codes", "m2m100")
    if codes != "m2m100":
        raise unusable(f"its tokeniser's language_codes are {codes!r}, and only 'm2m100' is known")
    # The language tokens are in no vocabulary file: they follow the last subword.
    ids = read_json(folder / "vocab.json")
    languages = {f"__{code}__": row for row, code in enumerate(M2M100_CODES, len(ids))}
    return vocabulary.with_added_tokens(languages | ids, folder)
