"""What the groups share: a folder, a broker that starts on first use, and the model ecosystem."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property
from pathlib import Path
from statistics import median, quantiles
from typing import TYPE_CHECKING, TypeVar

import tomlkit

from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_schemas.ecosystem_file import load_ecosystem
from tests.support.processes import ROOT

if TYPE_CHECKING:
    from tests.support.pipeline import Broker, Pipeline

_Value = TypeVar("_Value")
Measurements = dict[str, float]


class Bench(ExitStack):
    def __init__(self, folder: Path, device: str, ecosystem: Path | None, task_lines: int) -> None:
        super().__init__()
        self.task_lines = task_lines
        self._folder = folder
        self._device = device
        self._ecosystem = ecosystem or ROOT / "examples/demo/polyvote.toml"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    @cached_property
    def models(self) -> Path:
        """The ecosystem file, with every model on the device asked for."""
        document = tomlkit.parse(self._ecosystem.read_text()).unwrap()
        for name, system in load_ecosystem(self._ecosystem).systems.items():
            if not isinstance(system, CTranslate2System):
                raise SystemExit(f"{name}: the model rows take only ctranslate2 systems")
            document["systems"][name] |= {"device": self._device, "model": system.model}
        path = self.new_folder() / "polyvote.toml"
        path.write_text(tomlkit.dumps(document))
        return path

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


def timed(work: Callable[[], _Value]) -> tuple[float, _Value]:
    started = time.perf_counter()
    value = work()
    return time.perf_counter() - started, value


def latencies(name: str, seconds: list[float]) -> Measurements:
    p99 = quantiles(seconds, n=100, method="inclusive")[98] if len(seconds) > 1 else seconds[0]
    return {f"{name}_median_ms": median(seconds) * 1000, f"{name}_p99_ms": p99 * 1000}
