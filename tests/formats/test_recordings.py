"""A recording by an earlier release is not decoded again. Never edit a sample: add a folder."""

import json
import shutil
from pathlib import Path

import pytest

from polyvote._cli.main import run
from polyvote._evaluation import recording

RECORDINGS = Path(__file__).with_name("recordings")


@pytest.mark.parametrize("sample", sorted(RECORDINGS.glob("[0-9]*")), ids=lambda path: path.name)
def test_a_recording_is_used_as_it_is(sample, tmp_path, capfd, monkeypatch):
    monkeypatch.setattr(recording, "decode_all", lambda _, name, *rest: pytest.fail(name))
    kept = shutil.copytree(sample, tmp_path / "kept")
    files = ["--source", kept / "en-de/shop/source.txt"]
    files += ["--reference", kept / "en-de/shop/reference.txt"]
    for sets in ([kept], [*files, "--record", kept, "-e", RECORDINGS / "polyvote.toml"]):
        assert run(list(map(str, ["evaluate", *sets, "--runs", 1, "--json"]))) == 0
        systems = json.loads(capfd.readouterr().out)["tasks"]["en-de/shop"]["systems"]
        assert (len(systems), systems["chat"]["chrf"]) == (4, 100)
