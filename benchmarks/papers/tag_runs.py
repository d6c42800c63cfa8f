"""One training run of the tags experiment, and what its model writes."""

from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from benchmarks.papers import steps, tag_corpora
from polyvote._corpus.recipe import load_recipe
from polyvote._corpus.tags import tags_of
from polyvote._training.folder import Folder


class Row(NamedTuple):
    name: str
    corpora: tuple[str, ...]
    scheme: str = "none"


def lines_of(split: str, language: str, arguments: Namespace) -> list[str]:
    return steps.read_lines(arguments.corpora / "en-de" / arguments.domain / f"{split}.{language}")


class Run:
    def __init__(self, row: Row, seed: int, arguments: Namespace) -> None:
        self._row = row
        self._seed = seed
        self._arguments = arguments
        self.name = f"{row.name}-{seed}"
        self._recipe: Path = arguments.work / "models" / f"{self.name}.toml"

    def trained(self) -> Folder:
        corpora = {
            corpus: tag_corpora.files_of(corpus) | tag_corpora.CORPORA[corpus]
            for corpus in self._row.corpora
        }
        training = steps.training_of(self._arguments) | {"seed": self._seed}
        return steps.trained(self._recipe, str(steps.PAIR), self._row.scheme, corpora, training)

    def tags(self, corpus: str) -> tuple[str, ...]:
        if self._row.scheme == "none":
            return ()
        return tags_of(load_recipe(self._recipe), corpus)

    def output(self, split: str, corpus: str = "CE") -> list[str]:
        """The model's translation of `dev` or `test`, with the tags of the corpus."""
        path = self._arguments.work / "outputs" / split / f"{self.name}-as-{corpus}.txt"
        if not path.exists():
            engine = steps.engine_for(self.trained().ctranslate2, self.tags(corpus))
            steps.decode(engine, lines_of(split, "en", self._arguments), path)
        return steps.read_lines(path)
