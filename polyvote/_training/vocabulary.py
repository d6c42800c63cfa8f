"""Text to embedding rows, by the engine's own tokeniser, so that serving sees what training saw.

Each tag gets a row of its own. A tag spelled in ordinary subwords could be imitated by a request.
"""

import json
import shutil
from array import array
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair
from polyvote_text.languages import Language
from polyvote_workers.models import files
from polyvote_workers.models.cache import converted_folder
from polyvote_workers.models.capitals import SMALL_ONLY
from polyvote_workers.models.prompts import prompt_for
from polyvote_workers.models.subwords import load_subwords
from polyvote_workers.models.tokeniser import END, UNKNOWN, Tokeniser

_RESERVED = {"<s>", "<pad>", "<mask>", UNKNOWN}
_RESERVED_STARTS = ("<0x", "<unused_", "<extra_id_")
_TOKENISER_FILES = (
    *files.TOKENISERS,
    "added_tokens.json",
    "target_vocab.json",
    "tokenizer_config.json",
    "vocab.json",
)


class TrainingExample(NamedTuple):
    """A pair as embedding rows."""

    source: Sequence[int]
    target: Sequence[int]

    @property
    def length(self) -> int:
        return max(len(self.source), len(self.target))


class Vocabulary:
    """The base model's tokens, and a new row for each tag that it lacks."""

    def __init__(
        self, model: str, pair: Pair, model_tags: Sequence[str], tags: Iterable[str]
    ) -> None:
        # Converting now also finds a model that could not be served, before hours go into it.
        converted = converted_folder(model, "int8")
        self._tokeniser = Tokeniser(converted)
        self._prompt = prompt_for(self._tokeniser, pair, model_tags)
        is_marian = self._tokeniser.family == "Marian"
        self._split_target = (
            load_subwords(converted, "target.spm").split if is_marian else self._tokeniser.encode
        )
        self._source = _rows(converted, "source")
        self._target = _rows(converted, "target")
        self.new_tags: dict[str, int] = {}
        named = (row for token, row in self._source.items() if not token.startswith("<unused_"))
        first_free = max(named) + 1
        for tag in tags:
            if tag in _RESERVED or tag.startswith(_RESERVED_STARTS):
                raise UsageError(f"corpora: models keep {tag} for themselves; choose another name")
            if tag not in self._source:
                row = first_free + len(self.new_tags)
                self._source[tag] = row
                self.new_tags[tag] = row
        is_t5 = self._tokeniser.family == "T5"
        self._capitals = SMALL_ONLY.get(Language.of(pair.target).code, "").upper() if is_t5 else ""

    def example(self, source: str, target: str, tags: Sequence[str]) -> TrainingExample | None:
        """The pair as rows, or None if its target needs an <unk> that the engine cannot fill."""
        read, written = self._tokeniser.encode(source), self._split_target(target)
        unknown = {subword for subword in written if subword not in self._target}
        can_be_filled = unknown <= {*read, *self._capitals}
        has_control_token = not self._tokeniser.controls.isdisjoint(written)
        if has_control_token or not can_be_filled:
            return None
        return TrainingExample(
            _looked_up([*self._prompt.source, *tags, *read, END], self._source),
            _looked_up([*self._prompt.target, *written, END], self._target),
        )

    def save(self, base: Path, folder: Path) -> None:
        """Copy the base model's tokeniser, and list the new tags wherever it lists tokens."""
        for name in _TOKENISER_FILES:
            if (base / name).exists():
                shutil.copyfile(base / name, folder / name)
        flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
        added = {
            row: {"content": tag, **flags, "special": True} for tag, row in self.new_tags.items()
        }
        path = folder / "tokenizer.json"
        if path.exists():
            tokenizer = files.read_json(path)
            tokenizer["added_tokens"] += [{"id": row, **token} for row, token in added.items()]
            path.write_text(json.dumps(tokenizer))
        path = folder / "tokenizer_config.json"
        config = files.read_json(path) if path.exists() else {}
        if "added_tokens_decoder" in config:
            config["added_tokens_decoder"] |= {str(row): token for row, token in added.items()}
            path.write_text(json.dumps(config, indent=2))
        path = folder / "added_tokens.json"
        earlier = files.read_json(path) if path.exists() else {}
        path.write_text(json.dumps(earlier | self.new_tags, indent=2))


def _rows(converted: Path, side: str) -> dict[str, int]:
    shared = converted / "shared_vocabulary.json"
    tokens = files.read_json(shared if shared.exists() else converted / f"{side}_vocabulary.json")
    return {token: row for row, token in enumerate(tokens)}


def _looked_up(tokens: list[str], rows: dict[str, int]) -> Sequence[int]:
    return array("i", [rows.get(token, rows[UNKNOWN]) for token in tokens])
