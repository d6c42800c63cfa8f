"""An embedded run waits for a service that is down, and not for one that was never there."""

import signal
import subprocess
import threading

from polyvote import Translator
from tests.support.processes import POLYVOTE, eventually, free_port
from tests.support.services import shout, table

TEXTS = [f"text {number}" for number in range(20)]


def write_ecosystem(folder, url, more=""):
    (folder / "polyvote.toml").write_text(table("only", "openai", url=url, retries=0) + more)
    return folder / "polyvote.toml"


def test_it_says_what_it_waits_for_and_goes_on(serve, tmp_path, caplog):
    service = serve(lambda call: shout(call) if caplog.text.count("waiting") else (503, {}))
    with Translator(write_ecosystem(tmp_path, service.url)) as translator:
        results = list(translator.stream(TEXTS, source="en", target="de"))
    assert [result.text for result in results] == [text.upper() for text in TEXTS]
    assert "waiting for only (unavailable): 20 held" in caplog.text


def test_a_wrong_address_is_not_waited_for(tmp_path, caplog):
    with Translator(write_ecosystem(tmp_path, f"http://127.0.0.1:{free_port()}")) as translator:
        results = list(translator.stream(TEXTS, source="en", target="de"))
    assert {result.candidates[0].error.code for result in results} == {"unreachable"}
    assert "waiting" not in caplog.text


def test_a_waiting_caller_handles_a_signal_that_another_thread_has_received(serve, tmp_path):
    handled = []

    def answer(call):
        if handled:
            return shout(call)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR1)
        return 503, {}

    path = write_ecosystem(tmp_path, serve(answer).url, "[voting]\nhold_seconds = 20\n")
    usual = signal.signal(signal.SIGUSR1, lambda *_: handled.append(True))
    try:
        with Translator(path) as translator:
            assert translator.translate("text", source="en", target="de").text == "TEXT"
    finally:
        signal.signal(signal.SIGUSR1, usual)


def test_ctrl_c_during_a_hold_keeps_what_was_done(serve, tmp_path):
    service = serve(lambda call: shout(call) if call.text in TEXTS[:2] else (503, {}))
    write_ecosystem(tmp_path, service.url, "concurrency = 1\n")
    (tmp_path / "in.txt").write_text("\n".join(TEXTS[:3]))
    command = [*POLYVOTE, "translate", "in.txt", "--lines", "--from", "en", "--to", "de"]
    log = tmp_path / "log"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            eventually(lambda: "waiting for only" in log.read_text())
        finally:
            process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=30)[0].decode().splitlines() == ["TEXT 0", "TEXT 1"]
    assert process.returncode == 130
