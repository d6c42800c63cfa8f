"""How `--processes` shares the agent and the systems out."""

import os

import msgspec
import pytest

from polyvote._cli import shares
from polyvote._cli.shares import Share, auto_finds_a_gpu, share_out
from polyvote_schemas.ecosystem import Ecosystem

REMOTE = {"engine": "deepl", "url": "http://127.0.0.1"}


def model(name, device="auto"):
    return {"engine": "ctranslate2", "model": name, "device": device}


def pivot(*steps):
    return {"engine": "pivot", "via": "en", "steps": steps}


def models(names):
    return {name: model(name) for name in names}


def ecosystem_of(systems, judges=None):
    return msgspec.convert({"systems": systems, "judges": judges or {}}, Ecosystem)


def shared(systems, processes=None, *, names=None, judges=None, cores=16, has_gpu=True):
    """As `up`, or as a worker of `names`. Each share is its sorted letters, and the agent is @."""
    ecosystem = ecosystem_of(systems, judges)
    whole = Share(list(names or ecosystem.served), has_agent=not names)
    made = share_out(ecosystem, whole, processes, cores=cores, has_gpu=has_gpu)
    return " ".join("@" * share.has_agent + "".join(sorted(share.systems)) for share in made)


@pytest.mark.parametrize(
    ("systems", "options", "expected"),
    [
        (models("abc") | {"r": REMOTE}, {"has_gpu": False}, "@abcr"),
        ({"a": model("a", "cpu"), "r": REMOTE}, {}, "@ar"),
        (models("abc"), {}, "@ a b c"),
        (models("abc"), {"cores": 2}, "@ abc"),
        (models("abc"), {"cores": 1}, "@abc"),
        (models("abcde"), {}, "@ ad be c"),
        (models("abcde") | {"r": REMOTE}, {}, "@ ad be c r"),
        (models("ab") | {"c": model("c", "cpu"), "r": REMOTE}, {}, "@ a b cr"),
        ({"a": model("a", "cuda"), "b": model("b", "cuda")}, {"has_gpu": False}, "@ a b"),
        (models("abc"), {"names": "a"}, "a"),
        (models("abc"), {"names": "ca"}, "c a"),
    ],
)
def test_the_default_is_one_process_unless_models_are_on_a_gpu(systems, options, expected):
    assert shared(systems, **options) == expected


@pytest.mark.parametrize(
    ("processes", "expected"),
    [(1, "@abrs"), (2, "@ abrs"), (3, "@ ab rs"), (4, "@ a b rs"), (99, "@ a b r s")],
)
def test_a_number_that_is_given_is_kept_to_whatever_the_cores(processes, expected):
    assert shared({"r": REMOTE, "s": REMOTE} | models("ab"), processes, cores=1) == expected


def test_systems_with_one_model_stay_together():
    assert shared({"a": model("x"), "b": model("y"), "c": model("x")}, 9) == "@ b ac"


def test_models_on_the_cpu_stay_together_and_a_judge_is_one():
    judges = {"j": model("j") | {"engine": "metricx"}}
    assert shared(models("ab") | {"r": REMOTE}, 9, judges=judges, has_gpu=False) == "@ r abj"


def test_a_pivot_joins_its_steps_even_those_that_are_not_served():
    systems = models("abcd") | {"e": model("a"), "p": pivot("a", "b"), "q": pivot("b", "c")}
    assert shared(systems, 9) == "@ d abcepq"
    assert shared(systems, 9, names="dpq") == "d pq"


def test_a_device_file_is_no_gpu_if_cuda_finds_none(tmp_path, monkeypatch):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(shares, "_DEVICE_FILES", tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert not auto_finds_a_gpu(ecosystem_of(models("a")))


def test_cuda_is_asked_only_in_a_child_and_only_if_there_is_a_device(tmp_path, monkeypatch):
    parent = os.getpid()
    monkeypatch.setattr(shares, "_DEVICE_FILES", tmp_path)
    monkeypatch.setattr(shares, "_usable_gpus", lambda: int(os.getpid() != parent))
    assert not auto_finds_a_gpu(ecosystem_of(models("a")))
    (tmp_path / "nvidia0").touch()
    assert auto_finds_a_gpu(ecosystem_of(models("a")))
