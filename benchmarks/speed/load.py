"""A plain Kafka client that loads a pipeline, and reads as little of the results as it can."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

import msgspec
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from polyvote import Request
from tests.support.pipeline import Pipeline

_PATIENCE_SECONDS = 900


class Load(ExitStack):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self._pipeline = pipeline
        options = pipeline.connection.client_options()
        self._producer = self.enter_context(closing(KafkaProducer(**options, acks="all")))
        self._consumer = self.enter_context(
            closing(KafkaConsumer(**options, max_poll_records=5000))
        )
        topic = pipeline.connection.results
        self._results = [
            TopicPartition(topic, partition)
            for partition in self._consumer.partitions_for_topic(topic)
        ]

    def results_so_far(self) -> int:
        return sum(self._consumer.end_offsets(self._results).values())

    def send(self, requests: Sequence[tuple[str, Request]], partition: int | None = None) -> None:
        topic = self._pipeline.connection.requests
        for task, request in requests:
            self._producer.send(topic, msgspec.json.encode(request), task.encode(), None, partition)
        self._producer.flush()

    def run(self, requests: Sequence[tuple[str, Request]], partition: int | None = None) -> None:
        """Send the requests, and return when as many results have come."""
        goal = self.results_so_far() + len(requests)
        self.send(requests, partition)
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while self.results_so_far() < goal:
            if time.monotonic() > give_up_at:
                raise SystemExit(f"the results did not come\n{self._pipeline.logs()}")
            time.sleep(0.05)

    def ask(self, task: str, request: Request, partition: int | None = None) -> None:
        """Send one request, and return when its result has been read."""
        if not self._consumer.assignment():
            self._consumer.assign(
                [each for each in self._results if partition in (None, each.partition)]
            )
            self._consumer.seek_to_end()
            for assigned in self._consumer.assignment():
                self._consumer.position(assigned)
        self.send([(task, request)], partition)
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while task.encode() not in self._keys_polled():
            if time.monotonic() > give_up_at:
                raise SystemExit(f"the result did not come\n{self._pipeline.logs()}")

    def _keys_polled(self) -> set[bytes]:
        return {record.key for records in self._consumer.poll(1000).values() for record in records}
