"""Two corpora with the same sources. Only the tag tells a model which target to write."""

import json
from itertools import product

_WORDS = ["ferry", "harbour", "neighbour", "bees", "roof", "garage", "fox"]
SOURCES = [f"The {one} waits for the {other}." for one, other in product(_WORDS, repeat=2)]
TARGETS = {"sea": "Die Fähre", "bees": "Mein Nachbar"}


def write_recipe(folder, model, corpora=tuple(TARGETS), **training):
    lines = ['pair = "en:de"', 'scheme = "single-tag"']
    for name in corpora:
        # A held-out target is kept out of training, so each has its own number of spaces.
        rows = [f"{s}\t{TARGETS[name].replace(' ', ' ' * n)}\n" for n, s in enumerate(SOURCES, 1)]
        (folder / f"{name}.tsv").write_text("".join(rows))
        lines += [f"[corpora.{name}]", f'file = "{name}.tsv"']
    keys = {"model": str(model), "device": "cpu", "precision": "float32", "epochs": 1} | training
    lines += ["[training]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
    (folder / "recipe.toml").write_text("\n".join(lines) + "\n")
    return folder / "recipe.toml"
