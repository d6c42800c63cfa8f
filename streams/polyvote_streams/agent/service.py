"""The running agent: Faust fills an inbox, and one loop steps the owned partitions through it.

A step takes whatever has arrived, so a lone request waits for no timer, and batches grow with load.
Its work is bounded, and what is left over is done by the steps that follow.
"""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import AsyncIterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, cast

from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from faust.types import StreamT

from polyvote_base.connection import Connection
from polyvote_base.threads import in_background
from polyvote_schemas.errors import PipelineError
from polyvote_streams.agent import faust_app, metrics
from polyvote_streams.agent.faust_repair import Fetched
from polyvote_streams.agent.memory import AgentMemory
from polyvote_streams.agent.ownership import Ownership
from polyvote_streams.agent.rebalance import Rebalance, RebalanceState
from polyvote_streams.hold_report import HoldReport
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.verdict import load_detector

_log = logging.getLogger(__name__)
_INBOX_RECORDS = 2000
_INBOX_BYTES = 16 * 2**20
_CATCH_UP_SECONDS = 0.5
_COMMIT_SECONDS = 0.5
_BEHIND_SECONDS = 10.0
_STALLED_SECONDS = 30.0
_GOODBYE_SECONDS = 5.0


class Agent:
    """Votes on the requests of the partitions that the group assigns to it."""

    def __init__(
        self,
        rules: Rules,
        connection: Connection,
        partitions: int,
        client_id: str,
        memory: AgentMemory | None = None,
    ) -> None:
        load_detector(rules)
        self._client_id = client_id
        self._rules = rules
        self._memory = memory
        self._hold_report = HoldReport(rules)
        self._connection = connection
        self._partition_count = partitions
        self._inbox: list[Fetched] = []
        self._inbox_bytes = 0
        self._wake = asyncio.Event()
        self._has_room = asyncio.Event()
        self._stepping = asyncio.Lock()
        self._rebalance = Rebalance(lambda: self._app.rebalancing_count)
        self._is_serving = False
        self._looped_at = self._progress_at = time.monotonic()

    def is_ready(self) -> bool:
        return self._is_serving and time.monotonic() - self._progress_at < _BEHIND_SECONDS

    def is_live(self) -> bool:
        return time.monotonic() - self._looped_at < _STALLED_SECONDS

    def run(self, stop: threading.Event) -> None:
        """Serve until `stop` is set. Raise if the agent cannot go on.

        The event loop has its own thread, which is left behind if it hangs: Faust and aiokafka
        wait for a lost broker as they stop, even when they are cancelled.
        """
        outcome: Future[None] = Future()
        looping = in_background(lambda: asyncio.run(self._run(stop, outcome)))
        while not wait([outcome, looping], 1, FIRST_COMPLETED).done:
            if time.monotonic() - self._looped_at > faust_app.PATIENCE_SECONDS:
                raise PipelineError("the agent's main loop is stuck")
        wait([looping], _GOODBYE_SECONDS)
        try:
            (outcome if outcome.done() else looping).result()
        except (KafkaError, ProducerSendError) as error:
            raise PipelineError(f"Kafka at {self._connection.broker}: {error}") from error

    async def _run(self, stop: threading.Event, outcome: Future[None]) -> None:
        """Serve, set the `outcome`, and only then try to leave the group."""
        app = self._app = faust_app.create_app(
            self._connection, self._partition_count, self._client_id
        )
        table = faust_app.state_table(app, self._connection, self._on_changelog_record)
        app.agent(faust_app.input_topics(app, self._connection), name="vote")(self._collect)
        app.on_partitions_revoked.connect(self._on_revoked)
        app.on_partitions_assigned.connect(self._on_assigned)
        app.on_recovered = self._on_recovered
        app.finalize()
        self._ownership = Ownership(
            app, self._rules, self._connection, cast(Any, table).data, self._memory
        )
        loops = [
            self._serve(),
            self._keep_ticking(),
            self._keep_committing(),
            self._watch(stop),
            self._run_faust(),
        ]
        tasks = [asyncio.create_task(loop) for loop in loops]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        try:
            for task in done:
                task.result()
            await self._on_revoked()
            outcome.set_result(None)
        except Exception as error:
            outcome.set_exception(error)
        self._is_serving = False
        for task in tasks:
            task.cancel()
        await app.stop()

    async def _run_faust(self) -> None:
        await self._app.start()
        await self._app.wait_until_stopped()
        raise PipelineError(f"the agent stopped: {self._app.crash_reason!r}")

    async def _collect(self, stream: StreamT[bytes]) -> None:
        """Move records from Faust to the inbox, and wait while that is full."""
        async for event in cast(AsyncIterable[Any], stream.events()):
            records = event.message.records
            self._inbox += records
            self._inbox_bytes += sum(len(record.value or b"") for record in records)
            self._wake.set()
            if len(self._inbox) >= _INBOX_RECORDS or self._inbox_bytes >= _INBOX_BYTES:
                self._has_room.clear()
                await self._has_room.wait()

    def _empty_inbox(self) -> list[Fetched]:
        messages = self._inbox
        self._inbox = []
        self._inbox_bytes = 0
        self._has_room.set()
        return messages

    async def _serve(self) -> None:
        """Take a step whenever records arrive or a deadline comes."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._seconds_to_next_deadline()):
                    await self._wake.wait()
            if self._ownership.has_work:
                await self._let_records_in()
            self._wake.clear()
            async with self._stepping:
                if self._rebalance.state is RebalanceState.RECOVERED:
                    await self._take_over()
                if self._rebalance.state is RebalanceState.OWNING:
                    await self._ownership.step(self._empty_inbox())
                # A rebalance may have begun during the step.
                if self._rebalance.state is RebalanceState.OWNING:
                    self._app.repaired_consumer.open_inputs = self._ownership.inputs_to_read()
                    self._is_serving = True
                    if self._ownership.has_work:
                        self._wake.set()

    async def _let_records_in(self) -> None:
        """Fetch before more work, or a light request would queue behind heavy ones in Kafka."""
        give_up_at = time.monotonic() + _CATCH_UP_SECONDS
        await asyncio.sleep(0.001)
        while self._has_room.is_set() and time.monotonic() < give_up_at:
            if not self._ownership.has_unfetched_records():
                return
            await asyncio.sleep(0.005)

    async def _take_over(self) -> None:
        self._rebalance.take_over_began()
        if await self._ownership.take_over():
            self._rebalance.take_over_done()
            self._progress_at = time.monotonic()
        else:
            self._rebalance.take_over_refused()

    def _seconds_to_next_deadline(self) -> float | None:
        deadlines = []
        for partition in self._ownership.partitions.values():
            deadline = partition.dispatcher.next_deadline
            if deadline is not None and partition.caught_up_at is not None:
                deadlines.append(deadline)
        if not deadlines:
            return None
        return max(min(deadlines) - time.time(), 0.001)

    async def _keep_ticking(self) -> None:
        while True:
            await self._ownership.tick()
            is_spare = self._is_serving and not self._ownership.partitions
            if is_spare and await self._ownership.is_in_touch():
                self._progress_at = time.monotonic()
            await asyncio.sleep(self._rules.voting.heartbeat_seconds)

    async def _keep_committing(self) -> None:
        while True:
            await asyncio.sleep(_COMMIT_SECONDS)
            await self._ownership.commit()
            lag = await self._ownership.lag()
            partitions = list(self._ownership.partitions.values())
            metrics.show_partitions(partitions, self._rules, lag)
            self._hold_report.update([each.dispatcher for each in partitions], time.time())

    async def _watch(self, stop: threading.Event) -> None:
        """Return when `stop` is set. Raise if the agent has made no progress for too long."""
        while not stop.is_set():
            now = self._looped_at = time.monotonic()
            if self._is_serving:
                partitions = self._ownership.partitions.values()
                ticks = [partition.caught_up_at or 0.0 for partition in partitions]
                self._progress_at = max(self._progress_at, min(ticks, default=0.0))
            if now - self._progress_at > faust_app.PATIENCE_SECONDS:
                broker = self._connection.broker
                raise PipelineError(f"the agent has lost the broker at {broker}, or a topic there")
            await asyncio.sleep(0.1)

    async def _on_changelog_record(self, _event: object) -> None:
        self._progress_at = time.monotonic()

    async def _on_revoked(self, *_args: object, **_kwargs: object) -> None:
        """Finish the step in hand. What is still in the inbox is read again by the next owner."""
        self._rebalance.revoked()
        self._is_serving = False
        self._app.repaired_consumer.open_inputs = frozenset()
        async with self._stepping:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._ownership.commit(), _GOODBYE_SECONDS)
            self._ownership.let_go()
            self._empty_inbox()

    async def _on_assigned(self, *_args: object, **_kwargs: object) -> None:
        self._rebalance.assigned()
        _log.info("recovering the table")

    def _on_recovered(self) -> None:
        self._rebalance.recovered()
        self._wake.set()
