"""A run's output folder. Its log says what is trained there, and whether that has finished."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec

from polyvote._corpus.recipe import Recipe
from polyvote._corpus.tags import tags_of
from polyvote._output.files import output_to
from polyvote._training.settings import Settings
from polyvote_schemas.errors import UsageError

FORMAT = 1
_LOCK = ".lock"
_RUN_LOG = "training.json"
# A run may move, and carry on with other hardware.
_FREE_TO_CHANGE = ("output", "device", "precision")


class _RunLog(msgspec.Struct):
    """What `training.json` holds. The losses and the kept step come when the run ends."""

    format: int
    inputs: dict[str, Any]
    validation_losses: dict[int, float] | None = None
    kept_step: int | None = None


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoint = path / "checkpoint.pt"
        self.transformers = path / "transformers"
        self.ctranslate2 = path / "ctranslate2"

    @contextmanager
    def held(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it while the block runs."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in self.path.iterdir()}
        except OSError as error:
            raise UsageError(f"{self.path}: cannot be the output: {error.strerror}") from error
        if _RUN_LOG not in names and any(not name.startswith(".") for name in names):
            raise UsageError(f"{self.path}: holds other files; train into a new or empty folder")
        try:
            lock = filelock.FileLock(self.path / _LOCK).acquire(blocking=False)
        except filelock.Timeout as error:
            raise UsageError(f"{self.path}: another `polyvote train` is using it") from error
        with lock:
            for left_by_a_kill in self.path.glob(f".{self.checkpoint.name}.*.partial"):
                left_by_a_kill.unlink()
            yield

    def is_finished(self, inputs: dict[str, Any]) -> bool:
        """Whether a run on these inputs has finished here. A run on other inputs is an error."""
        path = self.path / _RUN_LOG
        if not path.exists():
            return False
        advice = "--restart replaces it, and -o names another folder"
        try:
            log = msgspec.json.decode(path.read_bytes(), type=_RunLog)
        except msgspec.DecodeError as error:
            raise UsageError(f"{path}: cannot be read: {error}; {advice}") from error
        if log.format > FORMAT:
            raise UsageError(f"{path}: is from a later release of polyvote; {advice}")
        if not any(
            made.exists() for made in (self.checkpoint, self.transformers, self.ctranslate2)
        ):
            return False
        keys = sorted({*inputs, *log.inputs})
        changed = [key for key in keys if inputs.get(key) != log.inputs.get(key)]
        # Their order gives each tag its row, so a checkpoint would take one tag for another.
        if not changed and _corpora_in(inputs) != _corpora_in(log.inputs):
            changed = ["order of the corpora"]
        if changed:
            raise UsageError(
                f"{self.path}: holds a run with different {', '.join(changed)}; {advice}"
            )
        return log.kept_step is not None and self.ctranslate2.exists()

    def write_log(
        self, inputs: dict[str, Any], losses: dict[int, float] | None, kept_step: int | None
    ) -> None:
        encoded = msgspec.json.encode(_RunLog(FORMAT, inputs, losses, kept_step))
        with output_to(self.path / _RUN_LOG) as file:
            file.write(msgspec.json.format(encoded) + b"\n")

    def remove_models(self) -> None:
        for folder in (self.transformers, self.ctranslate2):
            shutil.rmtree(folder, ignore_errors=True)


def _corpora_in(inputs: dict[str, Any]) -> list[str]:
    return [key for key in inputs if key.startswith("corpora.")]


def inputs_of(recipe: Recipe, settings: Settings) -> dict[str, Any]:
    """All that decides the model. Corpora count by their pairs, whatever their files' form."""
    inputs = msgspec.structs.asdict(settings) | {"pair": str(recipe.languages)}
    for key in _FREE_TO_CHANGE:
        del inputs[key]
    for name in recipe.corpora:
        digest = hashlib.sha256()
        for source, target in recipe.pairs_of(name):
            digest.update(f"{source}\t{target}\n".encode())
        inputs[f"corpora.{name}"] = {"tags": tags_of(recipe, name), "sha256": digest.hexdigest()}
    as_stored: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(inputs))
    return as_stored
