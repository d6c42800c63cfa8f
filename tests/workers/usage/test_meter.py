"""Replicas' meters, with the topic between them as a list."""

import random
from pathlib import Path

import pytest

from polyvote_schemas.ecosystem import Price
from polyvote_schemas.errors import PipelineError, StorageError
from polyvote_workers.service.usage_topic import decode_row, encode_row
from polyvote_workers.usage.meter import CountedCall, Meter
from polyvote_workers.usage.store import Usage, UsageStore, totals, utc_day

ONE_A_CHARACTER = Price(million_characters=1e6)


@pytest.mark.parametrize("seed", range(5))
def test_no_call_begins_once_any_replicas_have_spent_the_budget(tmp_path, seed):
    chance, topic = random.Random(seed), set()

    def replica(number):
        store = UsageStore(tmp_path / f"{number}.db")

        def exchange():
            topic.update(map(encode_row, store.rows_since("")))
            # Rows may come twice, and in any order.
            store.copy_in(map(decode_row, chance.sample(sorted(topic), len(topic))))

        return Meter("s", ONE_A_CHARACTER, 100, store, exchange)

    meters, spent = [replica(number) for number in range(3)], 0
    for _ in range(60):
        meter, characters = chance.choice(meters), chance.randint(1, 9)
        call = meter.begin(characters)
        if spent >= 100:
            assert call.code == "over_budget"
        elif isinstance(call, CountedCall) and chance.random() < 0.2:
            meter.cancel(call)
        elif isinstance(call, CountedCall):
            meter.end(call)
            spent += characters
    assert 100 <= spent < 109


def test_no_call_is_made_while_it_cannot_be_counted(tmp_path):
    def exchange():
        raise PipelineError("the broker is away")

    store = UsageStore(tmp_path / "usage.db")
    failure = Meter("s", ONE_A_CHARACTER, 100, store, exchange).begin(5)
    assert (failure.code, failure.retryable, store.spent(utc_day(), "s")) == (
        "unavailable",
        True,
        0,
    )


def test_what_is_spent_while_the_file_is_locked_still_counts(tmp_path, monkeypatch):
    def refuse(*_):
        raise StorageError("database is locked")

    store = UsageStore(tmp_path / "usage.db")
    meter = Meter("s", Price(million_output_tokens=1e6), 100, store)
    call = meter.begin(5)
    with monkeypatch.context() as locked:
        locked.setattr(store, "add", refuse)
        meter.end(call, output_tokens=100)
        meter.count_cache_hits(2)
        meter.save()
        assert meter.begin(5).code == "unavailable"
    assert meter.begin(5).code == "over_budget"
    assert list(totals(store.rows_since("")).values()) == [Usage(1, 2, 5, 0, 100, 100)]


def test_the_stored_samples_open(tmp_path):
    samples = Path(__file__).parents[2] / "formats/2"
    expected = {("2026-01-31", "chat"): Usage(3, 2, 60, 40, 20, 0.25)}
    records = (samples / "usage.jsonl").read_bytes().splitlines()
    assert totals(map(decode_row, records)) == expected
    (tmp_path / "usage.db").write_bytes((samples / "usage.db").read_bytes())
    assert totals(UsageStore(tmp_path / "usage.db").rows_since("")) == expected
    assert decode_row(b"not ours") is None
