"""Callers of a pipeline wait for no more than they need, and no longer."""

import asyncio
import time

import pytest

from polyvote import Client, PipelineError, Request
from tests.support.gated import ecosystem_of
from tests.support.pipeline import Pipeline
from tests.support.processes import eventually

PAIR = {"source": "en", "target": "de"}


@pytest.fixture(scope="module")
def held_up(broker, tmp_path_factory):
    """A pipeline of two instant systems, and one that never answers."""
    folder = tmp_path_factory.mktemp("held-up")
    ecosystem_of(folder, ["open", "shut", "open"], "expiry_seconds = 0.2")
    pipeline = Pipeline(broker, folder)
    try:
        pipeline.start("up").wait_until_ready()
        yield pipeline
    finally:
        pipeline.close()


@pytest.fixture
def client(held_up):
    with Client(held_up.broker.address, prefix=held_up.prefix) as made:
        yield made


def test_a_deadline_ends_the_wait_for_a_system_that_is_still_decoding(client):
    [result] = client.submit([("task", Request("text", **PAIR, deadline_ms=2000))])
    assert result.text == "TEXT"
    assert [c.error.code for c in result.candidates if c.error] == ["deadline_exceeded"]


def test_a_task_of_one_blank_request_expires(client):
    def starts_anew():
        time.sleep(1)
        return client.translate("", **PAIR).sequence == 0

    assert client.translate("", **PAIR).status == "ok"
    eventually(starts_anew)


def test_a_stream_that_is_read_after_close_raises(client):
    begun, unread = (client.stream(["", "text"], **PAIR) for _ in range(2))
    next(begun)
    client.close()
    for stream in (begun, unread):
        with pytest.raises(PipelineError, match="closed"):
            next(stream)


def test_a_call_that_is_cancelled_while_it_waits_is_awaited_no_longer(client):
    async def cancel_and_go_on():
        call = asyncio.create_task(client.atranslate("text", task="cancelled", **PAIR))
        await asyncio.to_thread(eventually, lambda: client._reader._awaited)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        return await client.atranslate("", **PAIR)

    assert asyncio.run(cancel_and_go_on()).status == "ok"
    eventually(lambda: not client._reader._awaited)
