"""From a recipe to a model that the engine serves."""

import json
import logging
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

from polyvote._corpus.recipe import Recipe
from polyvote._training.folder import Folder, inputs_of
from polyvote._training.mix import read_mix
from polyvote._training.settings import Settings
from polyvote._training.system_tables import tag_sets
from polyvote._training.vocabulary import Vocabulary
from polyvote_schemas.errors import EcosystemError, PolyvoteError, UsageError
from polyvote_workers.models import files, hub

_log = logging.getLogger("polyvote")


def train(recipe: Recipe, settings: Settings, *, restart: bool = False) -> Folder:
    """Train a recipe into its output folder.

    It carries on from the last checkpoint, and does nothing if the run has finished.
    """
    missing = [name for name in ("torch", "transformers") if not find_spec(name)]
    if missing:
        raise UsageError(f"training needs {' and '.join(missing)}: pip install 'polyvote[train]'")
    folder = Folder(Path(settings.output))
    inputs = inputs_of(recipe, settings)
    with folder.held():
        if not restart and folder.is_finished(inputs):
            _log.info("%s is already trained", folder.path)
        else:
            _train(recipe, settings, folder, inputs, restart)
    return folder


def _train(
    recipe: Recipe, settings: Settings, folder: Folder, inputs: dict[str, Any], restart: bool
) -> None:
    every_use = chain.from_iterable(tag_sets(recipe).values())
    tags = list(dict.fromkeys(every_use))
    try:
        base = _base_folder(settings.model, folder)
        vocabulary = Vocabulary(settings.model, recipe.languages, settings.model_tags, tags)
    except EcosystemError as error:
        # The engine names its own keys.
        key, _, cause = str(error).partition(": ")
        ours = {"model": "training.model", "tags": "training.model_tags", "pairs": "pair"}
        raise UsageError(f"{ours.get(key, key)}: {cause}") from error
    mix = read_mix(recipe, settings, vocabulary)

    # These take seconds to import, and by now the recipe is known to be sound.
    import torch

    from polyvote._training.fitting import best_step, fit
    from polyvote._training.network import Network

    try:
        network = Network(base, vocabulary.new_tags, settings)
        if restart:
            folder.checkpoint.unlink(missing_ok=True)
        folder.remove_models()
        folder.write_log(inputs, None, None)
        losses = fit(network, mix, settings, folder.checkpoint)
    except torch.OutOfMemoryError as error:
        raise PolyvoteError("the GPU's memory is full; lower training.batch_tokens") from error
    kept = best_step(losses)
    if losses[kept] >= losses[0]:
        _log.warning("training did not lower the validation loss; try a lower learning_rate")
    network.model.save_pretrained(folder.transformers)
    vocabulary.save(base, folder.transformers)
    _export(folder, [*settings.model_tags, *tags])
    folder.write_log(inputs, losses, kept)
    folder.checkpoint.unlink(missing_ok=True)
    _log.info("kept step %d, and wrote %s", kept, folder.ctranslate2)


def _base_folder(model: str, output: Folder) -> Path:
    base = Path(model) if Path(model).is_absolute() else hub.download(model)
    if (base / files.CONVERTED_WEIGHTS).exists():
        raise files.unusable(f"{model} is converted already; name its Transformers original")
    if base.is_relative_to(output.path):
        raise files.unusable(f"{model} is inside the output folder, and would be overwritten")
    return base


def _export(folder: Folder, tags: list[str]) -> None:
    """Convert the model for CTranslate2, and note its tags.

    It stays in float32, from which a system makes the compute type that it wants as it loads.
    """
    from polyvote_workers.models.conversion.convert import convert

    convert(folder.transformers, folder.ctranslate2, "float32")
    manifest = folder.ctranslate2 / files.MANIFEST
    manifest.write_text(json.dumps(files.read_json(manifest) | {"tags": tags}, indent=2) + "\n")
