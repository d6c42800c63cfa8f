"""Fetch from the model hub the files that a model needs, and no others."""

import re
import sys
from pathlib import Path

import huggingface_hub

from polyvote_schemas.errors import EcosystemError
from polyvote_workers.models import files

_SMALL_FILES = {
    "config.json",
    "added_tokens.json",
    "tokenizer_config.json",
    "vocab.json",
    "target_vocab.json",
    files.MANIFEST,
    *files.TOKENISERS,
}
_CONVERTED_VOCABULARY = re.compile(r"(shared|source|target)_vocabulary\.(json|txt)")


def download(name: str, types: tuple[str, ...] = files.MODEL_TYPES) -> Path:
    """The model's folder in the hub client's own cache."""
    try:
        return _download(name, types)
    except EcosystemError:
        raise
    except Exception as error:  # The client's errors share no base across its releases.
        if folder := _downloaded_before(name):
            return folder
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise files.unusable(
            f"{name!r} is not a folder, and the hub did not supply it: {cause}"
        ) from error


def needed_files(offered: list[str]) -> list[str]:
    small = [
        name for name in offered if name in _SMALL_FILES or _CONVERTED_VOCABULARY.fullmatch(name)
    ]
    if files.CONVERTED_WEIGHTS in offered:
        return [*small, files.CONVERTED_WEIGHTS]
    for checkpoint in files.CHECKPOINTS:
        if checkpoint in offered:
            return [*small, checkpoint]
        if (index := f"{checkpoint}.index.json") in offered:
            stem, suffix = checkpoint.split(".")
            shard = re.compile(rf"{stem}-\d+-of-\d+\.{suffix}")
            return [*small, index, *filter(shard.fullmatch, offered)]
    raise files.unusable(f"the repository has no {' or '.join(files.CHECKPOINTS)}")


def _download(name: str, types: tuple[str, ...]) -> Path:
    needed = needed_files(huggingface_hub.list_repo_files(name))
    if files.CONVERTED_WEIGHTS not in needed:
        # Refuse another kind of model before its gigabytes arrive.
        files.read_config(Path(huggingface_hub.hf_hub_download(name, "config.json")).parent, types)
    print(f"Fetching {name}", file=sys.stderr, flush=True)
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=needed))


def _downloaded_before(name: str) -> Path | None:
    for checkpoint in files.CHECKPOINTS:
        for file in (checkpoint, f"{checkpoint}.index.json"):
            try:
                path = huggingface_hub.try_to_load_from_cache(name, file)
            except ValueError:  # Not even the form of a hub name.
                return None
            if isinstance(path, str):
                return Path(path).parent
    return None
