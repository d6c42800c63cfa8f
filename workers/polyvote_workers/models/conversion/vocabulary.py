"""A model's tokens in the order of its embedding rows."""

from pathlib import Path
from typing import Any

from polyvote_workers.models.files import read_json, unusable


def ids_in_tokenizer_json(path: Path) -> dict[str, int]:
    tokenizer = read_json(path)
    vocabulary = tokenizer["model"]["vocab"]
    if isinstance(vocabulary, list):  # A unigram model lists subwords with their scores.
        vocabulary = {subword: index for index, (subword, _score) in enumerate(vocabulary)}
    return dict(vocabulary) | {added["content"]: added["id"] for added in tokenizer["added_tokens"]}


def tokenizer_config(folder: Path) -> dict[str, Any]:
    path = folder / "tokenizer_config.json"
    return dict(read_json(path)) if path.exists() else {}


def with_added_tokens(ids: dict[str, int], folder: Path) -> dict[str, int]:
    """Add the tokens that fine-tuning brought, such as tags."""
    described = tokenizer_config(folder).get("added_tokens_decoder", {})
    added = {token["content"]: int(index) for index, token in described.items()}
    if (folder / "added_tokens.json").exists():
        added |= read_json(folder / "added_tokens.json")
    taken = set(ids.values())
    return {token: index for token, index in added.items() if index not in taken} | ids


def in_row_order(ids: dict[str, int], rows: int) -> list[str]:
    """Embeddings are often padded to a round number of rows, and CTranslate2 names every row."""
    tokens = {index: token for token, index in ids.items()}
    # Transformers may list a special token or two, such as <mask>, that the model never had.
    if any(index >= rows and not token.startswith("<") for index, token in tokens.items()):
        raise unusable(f"its tokeniser has {max(tokens) + 1} tokens, and its weights only {rows}")
    return [tokens.get(row, f"<unused_{row}>") for row in range(rows)]
