"""Write a trained model's tables for an ecosystem file: one system for each set of tags."""

import json
import re
from pathlib import Path

from polyvote._corpus.recipe import Recipe
from polyvote._corpus.tags import tags_of
from polyvote._training.folder import Folder
from polyvote._training.settings import Settings
from polyvote_schemas import limits


def tag_sets(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    """Each distinct set of tags, under the name of the first corpus that has it."""
    first: dict[tuple[str, ...], str] = {}
    for name in recipe.corpora:
        first.setdefault(tags_of(recipe, name), name)
    return {name: tags for tags, name in first.items()}


def system_tables(recipe: Recipe, settings: Settings) -> str:
    """The `[systems.NAME]` tables that serve the model, as TOML."""
    folder = Folder(Path(settings.output))
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", folder.path.name).strip("-") or "trained"
    lines = []
    for corpus, tags in tag_sets(recipe).items():
        suffix = f"-{corpus}" if tags else ""
        keys = {
            "engine": "ctranslate2",
            "model": str(folder.ctranslate2),
            "pairs": [str(recipe.languages)],
            "tags": [*settings.model_tags, *tags],
        }
        name = stem[: limits.TOKEN_LENGTH - len(suffix)] + suffix
        lines.append(f"\n[systems.{name}]\n")
        for key, value in keys.items():
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False)}\n")
    return "".join(lines)
