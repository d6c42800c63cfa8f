from contextlib import closing

import pytest
from kafka import KafkaConsumer

from polyvote_workers.service import job_consumer


@pytest.mark.heavy
def test_a_poll_does_not_spin_while_a_heartbeat_is_due(broker, monkeypatch):
    passes = []
    monkeypatch.setattr(KafkaConsumer, "_poll_once", lambda *_, **__: passes.append(1))
    consumer = job_consumer._GroupConsumer(bootstrap_servers=broker.address, group_id="spinning")
    with closing(consumer):
        monkeypatch.setattr(consumer._coordinator, "time_to_next_heartbeat", lambda: 0)
        consumer.poll(timeout_ms=100)
    assert 0 < len(passes) <= 0.1 / job_consumer._SECONDS_FOR_A_HEARTBEAT + 1
