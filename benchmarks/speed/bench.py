"""What the groups share: a folder, a broker that starts on first use, and the model ecosystem."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import tomlkit

from benchmarks.speed.sentences import generated, mixed
from polyvote_base.ecosystem_file import load_ecosystem
from polyvote_schemas.ecosystem import CTranslate2System
from tests.support.processes import ROOT
from tests.support.recordings import Recordings, record

if TYPE_CHECKING:
    from benchmarks.speed.bare import Bare
    from tests.support.pipeline import Broker, Pipeline

_LINES_TO_TUNE_ON = 150
_LETTER_FOR_DIGIT = str.maketrans("0123456789", "abcdefghik")


class Bench(ExitStack):
    def __init__(self, folder: Path, arguments: argparse.Namespace) -> None:
        super().__init__()
        self.task_lines: int = arguments.task_lines
        self.document_lines: int = arguments.document_lines
        self.repeats: int = arguments.repeats
        self._folder = folder
        self._bare_batch_tokens: int | None = arguments.bare_batch_tokens
        self._device: str = arguments.device
        self._texts: list[Path] = arguments.text
        self._ecosystem: Path = arguments.ecosystem or ROOT / "examples/demo/polyvote.toml"

    def lines(self, count: int) -> list[str]:
        return mixed(self._texts, count) if self._texts else generated(count)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def recordings(self) -> Recordings:
        """Made-up systems. With digits in their words, each wrong word would raise a warning."""
        return record(
            self.new_folder(), lines=5000, spell=lambda word: str(word).translate(_LETTER_FOR_DIGIT)
        )

    @cached_property
    def models(self) -> Path:
        return self.first_models(None)

    def first_models(self, count: int | None) -> Path:
        """The ecosystem file with so many of its models, on the device asked for."""
        document = tomlkit.parse(self._ecosystem.read_text()).unwrap()
        for name, system in load_ecosystem(self._ecosystem).systems.items():
            if not isinstance(system, CTranslate2System):
                raise SystemExit(f"{name}: the model rows take only ctranslate2 systems")
            document["systems"][name] |= {"device": self._device, "model": system.model}
        document["systems"] = dict(list(document["systems"].items())[:count])
        path = self.new_folder() / "polyvote.toml"
        path.write_text(tomlkit.dumps(document))
        return path

    @cached_property
    def bare(self) -> "Bare":
        from benchmarks.speed.bare import Bare

        return Bare(self.models, self.lines(_LINES_TO_TUNE_ON), self._bare_batch_tokens)

    @cached_property
    def _broker(self) -> "Broker":
        from tests.support.pipeline import Broker

        broker = Broker(self.new_folder()).start()
        self.callback(broker.process.kill)
        return broker

    @contextmanager
    def pipeline(self, folder: Path) -> Iterator["Pipeline"]:
        """A pipeline with its topics, for the ecosystem file in `folder`."""
        from tests.support.pipeline import Pipeline

        with closing(Pipeline(self._broker, folder)) as pipeline:
            pipeline.create_topics()
            yield pipeline
