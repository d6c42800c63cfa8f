"""A system that is too slow, and a caller that has hung up, embedded and through Kafka."""

import json
import socket

import httpx
import pytest

from tests.support.gateway import Gateway
from tests.support.processes import eventually, free_port
from tests.support.services import table

in_both_modes = pytest.mark.parametrize(
    "mode", ["embedded", pytest.param("broker", marks=pytest.mark.heavy)]
)
# It holds each batch until its file exists, and notes the texts that it is given.
ENGINE = """
import pathlib, time

class Gated:
    def __init__(self, gate):
        self.gate = pathlib.Path(gate)

    def translate(self, texts, source, target):
        with self.gate.with_suffix(".texts").open("a") as seen:
            seen.writelines(text + "\\n" for text in texts)
        while not self.gate.exists():
            time.sleep(0.01)
        return [text.upper() for text in texts]
"""


def ecosystem_of(folder, gates):
    (folder / "gated.py").write_text(ENGINE)
    tables = [
        table(f"s{n}", "python", factory="gated.py:Gated") + f"options.gate = '{folder / gate}'\n"
        for n, gate in enumerate(gates)
    ]
    (folder / "open").touch()
    (folder / "polyvote.toml").write_text("".join(tables))
    return folder / "polyvote.toml"


def flags_for(mode, request):
    if mode == "embedded":
        return []
    pipeline = request.getfixturevalue("pipeline")
    pipeline.start("up").wait_until_ready()
    return pipeline.flags


@in_both_modes
def test_a_list_gets_the_quick_systems_translations(mode, request, tmp_path):
    """With more systems than seats, so that the texts have rounds to wait for."""
    ecosystem = ecosystem_of(tmp_path, ["open", "shut", "open", "open", "open"])
    texts = [f"text {number}" for number in range(40)]
    with Gateway(ecosystem, *flags_for(mode, request), "--timeout", 2) as gateway:
        answer = gateway.translate(texts).json()
    assert answer == {"translatedText": [text.upper() for text in texts]}


@in_both_modes
def test_little_is_decoded_for_a_caller_that_has_hung_up(mode, request, tmp_path):
    ecosystem, port = ecosystem_of(tmp_path, ["shut"]), free_port()
    texts = [f"line {number} " + "of a rather long document " * 10 for number in range(200)]
    body = json.dumps({"q": texts, "source": "en", "target": "de"})
    head = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with Gateway(ecosystem, *flags_for(mode, request), "--metrics-port", port) as gateway:
        with socket.create_connection(("127.0.0.1", gateway.http.base_url.port)) as caller:
            caller.sendall(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            eventually((tmp_path / "shut.texts").exists)
        eventually(lambda: 'status="499"' in httpx.get(f"http://127.0.0.1:{port}/metrics").text)
        (tmp_path / "shut").touch()
        assert gateway.translate("next").json() == {"translatedText": "NEXT"}
    assert len((tmp_path / "shut.texts").read_text().splitlines()) < 10
