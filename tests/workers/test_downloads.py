"""A model that the hub does not supply. The hub is a server on loopback."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.processes import polyvote
from tests.support.services import table


class Forbidding(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    do_HEAD = do_GET  # noqa: N815


@pytest.fixture
def environment(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Forbidding) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        folders = dict.fromkeys(
            ["POLYVOTE_CACHE", "HF_HOME", "HF_HUB_CACHE"], str(tmp_path / "hub")
        )
        address = f"http://127.0.0.1:{hub.server_port}"
        yield os.environ | folders | {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0"}
        hub.shutdown()


@pytest.fixture
def ecosystem(recordings):
    absent = table("absent", "ctranslate2", ["en:de", "en:fr"], model="someone/absent")
    recordings.path.write_text(recordings.path.read_text() + absent)
    return recordings.path


def test_the_pairs_other_systems_go_on(ecosystem, recordings, environment):
    lines = "\n".join(recordings.sources[:20]).encode()
    flags = "-e", ecosystem, "--lines", "--from", "en", "--to", "de"
    done = polyvote("translate", *flags, stdin=lines, env=environment)
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 20)
    assert done.stderr.count("going on without absent") == 1


def test_a_pair_with_no_other_system_is_told_what_to_do(ecosystem, environment):
    flags = "-e", ecosystem, "--from", "en", "--to", "fr"
    done = polyvote("translate", *flags, stdin=b"Hello.", env=environment)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "answered 403" in line, "set HF_TOKEN" in line) == (2, True, True)
