"""Callers of the embedded runner only wait: for no more than they need, and no longer."""

import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from polyvote import Request, UsageError
from polyvote._runners import local_pipeline
from polyvote_base.threads import in_background
from polyvote_streams.tasks import task
from polyvote_streams.tasks.dispatcher import Dispatcher
from tests.support.gated import gated_translator, lines
from tests.support.processes import ROOT, eventually

PAIR = {"source": "en", "target": "de"}


def test_a_deadline_ends_the_wait_for_a_system_that_is_still_decoding(tmp_path):
    translator, (*_, slow) = gated_translator(tmp_path, ["en:de"] * 3)
    translator.translate("warm", **PAIR)
    slow.may_translate.clear()
    [result] = translator.submit([("task", Request("text", "en", "de", deadline_ms=300))])
    assert result.text == "TEXT"
    assert [c.error.code for c in result.candidates if c.error] == ["deadline_exceeded"]
    slow.may_translate.set()


def test_requests_that_come_during_a_decode_make_one_batch(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_translate.clear()
    with ThreadPoolExecutor(10) as threads:
        calls = [threads.submit(translator.translate, "first", **PAIR)]
        gate.wait_for_a_batch()
        calls += [threads.submit(translator.translate, t, task=t, **PAIR) for t in "abcdefghi"]
        queue = translator._pipeline._scheduler._served["s0"].queue
        eventually(lambda: len(queue._waiting) == 9)
        gate.may_translate.set()
    assert [call.result().text for call in calls] == ["FIRST", *"ABCDEFGHI"]
    assert list(map(len, gate.batches)) == [1, 9]


def test_a_dropped_stream_costs_no_more_than_the_batch_in_hand(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_translate.clear()
    stream = translator.stream(["", *lines(100)], **PAIR)
    next(stream)
    gate.wait_for_a_batch()
    stream.close()
    # Its result can only follow those of the dropped requests.
    translator.translate("", **PAIR)
    gate.may_translate.set()
    result = translator.translate("next", **PAIR)
    assert (result.text, result.sequence) == ("NEXT", 102)
    assert len(gate.batches) == 2
    assert len(gate.texts) < 10


@pytest.mark.parametrize("nth_text", [1, 50])
def test_ctrl_c_as_a_call_begins_ends_it_and_harms_no_later_one(tmp_path, monkeypatch, nth_text):
    translator, [gate] = gated_translator(tmp_path)
    read, texts_read, has_arrived = task.route_of, [], threading.Event()

    def interrupted_read(entry, rules):
        texts_read.append(entry.text)
        # Python misses a signal that comes just as a thread begins to wait.
        while len(texts_read) == nth_text and not has_arrived.is_set():
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            has_arrived.wait(3)
        return read(entry, rules)

    monkeypatch.setattr(task, "route_of", interrupted_read)
    gate.may_translate.clear()
    with pytest.raises(KeyboardInterrupt):
        list(translator.stream(lines(100), **PAIR))
    has_arrived.set()
    # Its result can only follow those of the interrupted call.
    in_background(lambda: translator.translate("", **PAIR)).result(10)
    gate.may_translate.set()
    result = translator.translate("next", **PAIR)
    assert (result.text, result.sequence) == ("NEXT", 101)
    assert len(gate.texts) < 10


def test_a_stream_may_be_collected_in_a_thread_that_holds_a_lock(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_translate.clear()
    stream = translator.stream(["", "text"], **PAIR)
    next(stream)
    with translator._pipeline._lock:
        in_background(stream.close).result(30)
    assert translator.translate("", **PAIR).sequence == 2
    gate.may_translate.set()


def test_a_stream_that_is_read_after_close_loads_nothing_and_a_new_call_does(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_translate.clear()
    begun, unread = (translator.stream(["", *lines(50)], **PAIR) for _ in range(2))
    next(begun)
    translator.close()
    gate.may_translate.set()
    for stream in (begun, unread):
        with pytest.raises(UsageError, match="closed"):
            next(stream)
    assert gate.loads == 1
    assert translator.translate("again", **PAIR).text == "AGAIN"
    assert gate.loads == 2


def test_a_system_that_is_loading_holds_up_only_those_who_need_it(tmp_path):
    translator, (_, french) = gated_translator(tmp_path, ["en:de", "en:fr"])
    french.may_load.clear()
    with ThreadPoolExecutor() as threads:
        waiting = [
            threads.submit(translator.translate, text, source="en", target="fr") for text in "ab"
        ]
        eventually(lambda: french.loads)
        assert translator.translate("quick", **PAIR).text == "QUICK"
        french.may_load.set()
    assert [call.result().text for call in waiting] == ["A", "B"]
    assert french.loads == 1


def test_an_engine_that_exits_fails_its_batch_and_no_later_one(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.error = SystemExit()
    assert translator.translate("a", **PAIR).candidates[0].error.code == "engine_error"
    gate.error = None
    assert translator.translate("b", **PAIR).text == "B"


@pytest.fixture
def clock(monkeypatch):
    """The seconds by which the embedded runner times a system's rest. Only the test moves them."""
    clock = SimpleNamespace(seconds=0, time=time.time)
    clock.monotonic = lambda: clock.seconds
    monkeypatch.setattr(local_pipeline, "time", clock)
    return clock


def asked_by(translator):
    return {candidate.system for candidate in translator.translate("text", **PAIR).candidates}


def test_a_rest_ends_while_the_translator_is_idle(tmp_path, clock):
    translator, (erring, *_) = gated_translator(tmp_path, ["en:de"] * 4)
    erring.error = OSError()
    assert sum("s0" in asked_by(translator) for _ in range(10)) == 3
    clock.seconds += 31
    assert "s0" in asked_by(translator)


def test_a_rest_begins_when_a_slow_system_has_failed(tmp_path, clock):
    translator, (_, slow) = gated_translator(tmp_path, ["en:de"] * 2, 'policy = "voting-1"')
    slow.error = TimeoutError()
    for _ in range(2):
        asked_by(translator)
    slow.may_translate.clear()
    third = in_background(lambda: asked_by(translator))
    pipeline = translator._pipeline
    eventually(lambda: len(slow.batches) == 3)
    eventually(lambda: pipeline._dispatcher._pending[2].election.awaited == {"s1"})
    with pipeline._lock:
        clock.seconds += 60
    slow.may_translate.set()
    assert "s1" in third.result(60)
    assert "s1" not in asked_by(translator)


def test_an_error_in_a_decode_thread_reaches_the_caller(tmp_path, monkeypatch):
    translator, _ = gated_translator(tmp_path)
    monkeypatch.setattr(Dispatcher, "answer", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        translator.translate("a", **PAIR)


def test_an_idle_translator_has_no_threads(tmp_path):
    before = set(threading.enumerate())
    translator, _ = gated_translator(tmp_path)
    list(translator.submit([("task", Request("text", "en", "de", deadline_ms=1e12))]))
    eventually(lambda: set(threading.enumerate()) <= before)


def test_a_system_that_hangs_does_not_keep_the_process_alive(tmp_path):
    program = f"""
from pathlib import Path
from tests.support.gated import gated_translator
translator, [gate] = gated_translator(Path({str(tmp_path)!r}))
gate.may_translate.clear()
stream = translator.stream(["", "text"], source="en", target="de")
next(stream)
gate.wait_for_a_batch()
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, timeout=50)
