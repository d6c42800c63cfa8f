import pytest

from polyvote._cli.main import run


@pytest.fixture
def cli(recordings, capfd, monkeypatch):
    monkeypatch.chdir(recordings.path.parent)
    return lambda *arguments: (run(list(map(str, arguments))), *capfd.readouterr())
