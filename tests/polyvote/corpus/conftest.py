import pytest

from polyvote._cli.main import run
from polyvote._corpus.encoder import Encoder


@pytest.fixture(scope="session")
def encoder():
    return Encoder()


@pytest.fixture
def corpus(tmp_path, capfd, monkeypatch):
    """Runs `polyvote corpus` in the test's folder, and gives its status, rows and messages."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = run(["corpus", *map(str, arguments)])
        printed, messages = capfd.readouterr()
        return status, [line.split("\t") for line in printed.splitlines()], messages

    return call


@pytest.fixture
def refusal(corpus):
    def call(*arguments):
        status, rows, messages = corpus(*arguments)
        assert (status, rows, messages.count("\n")) == (2, [], 1)
        return messages

    return call


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
