"""The partitions that this agent owns: how it takes them over, steps them and lets them go."""

import asyncio
import contextlib
import logging
import time
from collections import defaultdict
from collections.abc import MutableMapping

from aiokafka.errors import KafkaError
from faust.types import TP

from polyvote_base.connection import Connection
from polyvote_schemas.errors import PipelineError
from polyvote_schemas.work import Tick
from polyvote_streams.agent import metrics
from polyvote_streams.agent.faust_repair import App, Fetched
from polyvote_streams.agent.group_offsets import GroupOffsets, progress_write
from polyvote_streams.agent.memory import AgentMemory
from polyvote_streams.agent.partition import Offsets, Partition, Record, Step
from polyvote_streams.agent.table_format import is_claim, partition_of
from polyvote_streams.agent.writer import Writer
from polyvote_streams.tasks.look_ahead import LookAhead
from polyvote_streams.tasks.pool import Pool
from polyvote_streams.tasks.rules import Rules
from polyvote_streams.tasks.turns import Budget

_log = logging.getLogger(__name__)
# Shared among the partitions. One that is over its share is not read until it has drained.
_WAITING_BYTES = 128 * 2**20
_STIR_SECONDS = 3600


class Ownership:
    def __init__(
        self,
        app: App,
        rules: Rules,
        connection: Connection,
        table: MutableMapping[bytes, bytes],
        memory: AgentMemory | None = None,
    ) -> None:
        self.partitions: dict[int, Partition] = {}
        self._consumer = app.repaired_consumer
        self._writer = Writer(app.repaired_producer, connection, table)
        self._rules = rules
        self._connection = connection
        self._table = table
        self._memory = memory
        self._durable: dict[int, Offsets] = {}
        self._offsets = GroupOffsets(self._consumer, connection, table)
        self._stirred_at = time.monotonic()

    async def take_over(self) -> bool:
        """Claim the assigned partitions, and load their tasks. False if the group has moved on."""
        numbers = self._whole_partitions()
        requests = list(map(self._requests, numbers))
        self._offsets = GroupOffsets(self._consumer, self._connection, self._table)
        starts = {number: await self._offsets.start_of(number) for number in numbers}
        epochs = await self._writer.claim(numbers)
        # The broker takes a commit only from a current member. So this proves that no successor
        # claimed before us, which an agent that was frozen during recovery could not know.
        if numbers and not await self._offsets.commit(starts):
            return False
        ends = await self._consumer.highwaters(*requests) if requests else {}
        if self._memory:
            await self._memory.catch_up()
        keys = self._keep_keys_of(numbers)
        partitions = {}
        writes = {}
        pool, look_ahead = Pool(), LookAhead(self._rules)
        recall = self._memory.recall if self._memory else None
        repeats = self._memory.repeats if self._memory else None
        for number in numbers:
            partition = Partition(
                self._rules,
                self._table,
                number,
                epochs[number],
                starts[number],
                pool,
                look_ahead,
                recall,
                repeats,
            )
            # In a thread, so that probes are answered while heavy requests are opened again.
            end = ends[self._requests(number)]
            writes[number] = await asyncio.to_thread(partition.recover, keys[number], end)
            writes[number].chunks |= progress_write(number, starts[number])
            partitions[number] = partition
        await self._writer.write_table(writes)
        self.partitions = partitions
        tasks = sum(partition.task_count for partition in partitions.values())
        _log.info("took over %d partitions with %d tasks", len(numbers), tasks)
        return True

    def _whole_partitions(self) -> list[int]:
        """Those that are assigned on all three topics. Others are, while topics are being grown."""
        topics = self._connection.requests, self._connection.candidates, self._connection.changelog
        assignment = self._consumer.assignment()
        numbers = [{tp.partition for tp in assignment if tp.topic == topic} for topic in topics]
        for topic in topics:
            if any(numbers) and not self._consumer.knows_topic(topic):
                raise PipelineError(f"the topic {topic} is missing")
        return sorted(set.intersection(*numbers))

    def _keep_keys_of(self, numbers: list[int]) -> defaultdict[int, list[bytes]]:
        """Return these partitions' keys, and drop every other partition's from the table.

        Faust's store forgets only those keys of a lost partition that it recovered itself.
        """
        kept: defaultdict[int, list[bytes]] = defaultdict(list)
        for key in [key for key in self._table if not is_claim(key)]:
            if partition_of(key) in numbers:
                kept[partition_of(key)].append(key)
            else:
                del self._table[key]
        return kept

    async def step(self, messages: list[Fetched]) -> None:
        """Apply the records to their partitions, and make what follows from them durable."""
        if self._memory and self._may_look_up(messages):
            await self._memory.freshen()
        now = time.time()
        for message in messages:
            partition = self.partitions[message.partition]
            if message.topic == self._connection.requests:
                traceparent = dict(message.headers or ()).get("traceparent")
                record = Record(message.offset, message.key, message.value, traceparent)
                self._offsets.note_gap(partition.number, partition.next_request, message.offset)
                partition.read_request(record, now)
            else:
                partition.read_candidates(Record(message.offset, message.key, message.value))
        for partition in self.partitions.values():
            self._pass_gap_at_end(partition)
        steps = self._step_in_turn(now)
        if self._memory:
            # Before the tasks, after which no feedback is read again and none expires again.
            expired = [task for step in steps.values() for task in step.expired_tasks]
            await self._memory.write(self._writer, expired)
            results = [each for step in steps.values() for each in step.outbox.results]
            await self._memory.keep_winners(self._writer, results, now)
        await self._writer.write(steps)
        for number, step in steps.items():
            self._durable[number] = step.offsets
            metrics.count_step(step, self._rules, time.time())

    def _may_look_up(self, messages: list[Fetched]) -> bool:
        has_requests = any(each.topic == self._connection.requests for each in messages)
        return has_requests or any(each.has_lookups for each in self.partitions.values())

    def _pass_gap_at_end(self, partition: Partition) -> None:
        """Move past a transaction's marker, which would otherwise count as lag."""
        fetched = self._consumer.fetched.get(self._requests(partition.number))
        if fetched and fetched.end_of_records <= partition.next_request < fetched.position:
            self._offsets.note_gap(partition.number, partition.next_request, fetched.position)
            partition.next_request = fetched.position

    def _step_in_turn(self, now: float) -> dict[int, Step]:
        """Step every partition on one budget. The first to draw on it comes last the next time."""
        budget = Budget()
        steps = {}
        for number, partition in list(self.partitions.items()):
            is_first = budget.spent == 0
            steps[number] = partition.step(now, budget)
            if is_first and budget.spent:
                self.partitions[number] = self.partitions.pop(number)
            if steps[number].expired_tasks:
                steps[number].table.chunks |= progress_write(number, partition.committed)
        return steps

    @property
    def has_work(self) -> bool:
        """Whether the last step has left some for the next."""
        return any(partition.has_work for partition in self.partitions.values())

    def has_unfetched_records(self) -> bool:
        """Whether the broker had more for an open input than it sent in the last fetch."""
        fetched = self._consumer.fetched
        return any(
            tp in fetched and fetched[tp].position < (self._consumer.highwater(tp) or 0)
            for tp in self._consumer.open_inputs & self._consumer.assignment()
        )

    def inputs_to_read(self) -> frozenset[TP]:
        """The requests of partitions that have room, and all candidates, which drain the rest."""
        share = _WAITING_BYTES / max(len(self.partitions), 1)
        owned = self.partitions.values()
        is_full = sum(partition.held_bytes for partition in owned) > _WAITING_BYTES
        inputs = set()
        for partition in owned:
            inputs.add(self._candidates(partition.number))
            if not is_full or partition.held_bytes < share:
                inputs.add(self._requests(partition.number))
        return frozenset(inputs)

    async def tick(self) -> None:
        now = time.monotonic()
        if now - self._stirred_at > _STIR_SECONDS:
            # Kafka compacts away users' text only after a later write has closed its segment.
            self._stirred_at = now
            await self._writer.claim(list(self.partitions))
            if self._memory:
                await self._writer.stir_memory()
        ticks = {number: Tick(owned.epoch, now) for number, owned in self.partitions.items()}
        await self._writer.tick(ticks)

    async def is_in_touch(self) -> bool:
        """Whether the broker answers. A spare agent has no partition to send a tick through."""
        with contextlib.suppress(KafkaError):
            return bool(await self._consumer.highwaters(self._requests(0)))
        return False

    async def lag(self) -> dict[str, int]:
        """Records that the broker has and this agent has not yet fetched."""
        lag = {"requests": 0, "candidates": 0}
        for number in list(self.partitions):
            lag["requests"] += await self._behind(self._requests(number))
            lag["candidates"] += await self._behind(self._candidates(number))
        return lag

    async def _behind(self, tp: TP) -> int:
        """Count from the consumer's position, which also passes the markers of transactions."""
        if tp not in self._consumer.assignment():
            return 0
        end = self._consumer.highwater(tp) or 0
        with contextlib.suppress(KafkaError):
            # Only a fetch renews that, and a full partition is not fetched.
            if tp not in self._consumer.open_inputs:
                end = (await self._consumer.highwaters(tp))[tp]
            return max(end - (await self._consumer.position(tp) or 0), 0)
        return 0

    async def commit(self) -> None:
        """Commit the offsets of the steps that are durable."""
        # Kept here, since the partitions may be let go while the commit is awaited.
        owned = self.partitions
        offsets = {
            number: done
            for number, done in self._durable.items()
            if done != owned[number].committed
        }
        if offsets and await self._offsets.commit(offsets):
            for number, done in offsets.items():
                owned[number].committed = done

    def let_go(self) -> None:
        self.partitions = {}
        self._durable = {}

    def _requests(self, number: int) -> TP:
        return TP(self._connection.requests, number)

    def _candidates(self, number: int) -> TP:
        return TP(self._connection.candidates, number)
