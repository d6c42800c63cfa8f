"""The benchmarks use private code, which may change under them."""

import importlib
import pkgutil

import pytest

import benchmarks
from benchmarks.speed.without_agreement import rules_without_agreement
from polyvote import Translator
from polyvote._runners import embedded

PROGRAMS = {"benchmarks.speed.__main__", "benchmarks.speed.passthrough"}


@pytest.mark.parametrize(
    "name",
    [
        module.name
        for module in pkgutil.walk_packages(benchmarks.__path__, "benchmarks.")
        # The papers need PyTorch, and have tests of their own.
        if module.name not in PROGRAMS and not module.name.startswith("benchmarks.papers")
    ],
)
def test_a_benchmark_finds_what_it_imports(name):
    assert importlib.import_module(name).__doc__


def test_the_vote_runs_without_its_agreement(recordings, monkeypatch):
    monkeypatch.setattr(embedded, "Rules", rules_without_agreement)
    result = Translator(recordings.path).translate(recordings.sources[0], source="en", target="de")
    assert result.status == "ok"
