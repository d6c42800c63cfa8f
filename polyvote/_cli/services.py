"""`polyvote topics`, `agent`, `worker` and `up`: set a pipeline up, and run it."""

import argparse
import logging
import os
import signal
import sys
from functools import partial
from pathlib import Path

from polyvote._cli import options
from polyvote._cli.mistake_watch import MistakeWatch
from polyvote._cli.monitoring import LOOPBACK, Monitor
from polyvote._cli.restarts import Parent
from polyvote._cli.shares import Share, auto_finds_a_gpu, share_out
from polyvote._cli.siblings import Siblings
from polyvote._cli.supervision import Service, supervise
from polyvote._kafka import topics
from polyvote._kafka.mistakes import agent_client_id
from polyvote_base.admin import as_pipeline_errors
from polyvote_base.connection import Connection
from polyvote_memory.followers import CacheEraser, Follower
from polyvote_memory.topic_copy import TopicCopy, copy_path
from polyvote_memory.winners_topic import WinnersCopy, announce
from polyvote_schemas.ecosystem import Ecosystem
from polyvote_schemas.errors import UsageError
from polyvote_streams import metrics
from polyvote_streams.repeats import Repeats
from polyvote_streams.tasks.rules import Rules
from polyvote_workers.downloads import load_available
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.models.cores import usable_cores
from polyvote_workers.pivots import Load, loader
from polyvote_workers.service.usage_topic import UsageTopic
from polyvote_workers.service.worker import Worker

_log = logging.getLogger("polyvote")
_CAN_FORK = hasattr(os, "fork")
_NO_WINNERS_TOPIC = (
    "a repeated text is voted on and paid for again, since the topic %s is missing or may not be "
    "seen by this user; `polyvote topics` creates it"
)


def add_commands(commands: options.Commands) -> None:
    up = commands.add("up", _up, "Create the topics, and run the agent and every worker.")
    create = commands.add("topics", _topics, "Create the topics that are missing.")
    agent = commands.add("agent", _agent, "Run the agent, which holds the votes.")
    worker = commands.add("worker", _worker, "Run a worker, which calls the systems and judges.")
    worker.add_argument(
        "systems", nargs="*", metavar="SYSTEM", help="the systems and judges to run (default: all)"
    )
    for parser in (up, create, agent, worker):
        options.add_ecosystem(parser)
        options.add_broker(parser)
        options.add_voting(parser)
    for parser in (up, agent, worker):
        options.add_metrics(parser)
    for parser in (up, worker):
        parser.add_argument(
            "--processes",
            type=options.whole_number(1, 1024),
            metavar="N",
            help="share the work out among up to N processes (default: 1, or more with a GPU)",
        )
    for parser in (up, create):
        _add_topic_options(parser)


def _add_topic_options(parser: options.Parser) -> None:
    parser.add_argument(
        "--partitions",
        type=options.whole_number(1, 1024),
        metavar="N",
        help=f"partitions of each new topic (default: {topics.DEFAULT_PARTITIONS})",
    )
    parser.add_argument(
        "--replication",
        type=options.whole_number(1, 32),
        metavar="N",
        help="replicas of each new topic (default: 3, or the number of brokers if fewer)",
    )
    parser.add_argument(
        "--retention-hours",
        type=options.positive_number,
        default=topics.DEFAULT_RETENTION_HOURS,
        metavar="H",
        help="how long new topics keep their records (default: %(default)g)",
    )


def _topics(arguments: argparse.Namespace) -> int:
    _create_topics(arguments, options.ecosystem_of(arguments))
    return 0


def _create_topics(arguments: argparse.Namespace, ecosystem: Ecosystem) -> None:
    created = topics.create_topics(
        options.connection_of(arguments),
        ecosystem.served,
        arguments.partitions,
        arguments.replication,
        arguments.retention_hours,
        has_memory=ecosystem.memory is not None,
    )
    _log.info("created %s", ", ".join(created) or "no topic: all exist")


def _up(arguments: argparse.Namespace) -> int:
    ecosystem, connection = _prepare(arguments)
    return _run(arguments, ecosystem, connection, Share(list(ecosystem.served), has_agent=True))


def _agent(arguments: argparse.Namespace) -> int:
    ecosystem, connection = _prepare(arguments)
    monitor = options.monitor_of(arguments)
    return supervise(_new_agent(ecosystem, connection), connection, monitor)


def _worker(arguments: argparse.Namespace) -> int:
    ecosystem, connection = _prepare(arguments)
    names = list(dict.fromkeys(arguments.systems or ecosystem.served))
    if unknown := [name for name in names if name not in ecosystem.served]:
        known = ", ".join(ecosystem.served)
        raise UsageError(f"{arguments.ecosystem} has no system {unknown[0]!r}; it has {known}")
    return _run(arguments, ecosystem, connection, Share(names))


def _prepare(arguments: argparse.Namespace) -> tuple[Ecosystem, Connection]:
    # Until the services run there is nothing to drain.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    return options.ecosystem_of(arguments), options.connection_of(arguments)


def _run(
    arguments: argparse.Namespace, ecosystem: Ecosystem, connection: Connection, whole: Share
) -> int:
    """Run each share of the whole in a process. A worker that has only one needs no parent."""
    shares = _shares(ecosystem, whole, arguments.processes)
    siblings = Siblings(len(shares), whole.systems)
    parent = Parent(siblings) if _CAN_FORK and (whole.has_agent or len(shares) > 1) else None
    if parent:
        parent.run_children()
    number = siblings.own_number
    share = shares[number]
    if len(shares) > 1 or arguments.processes:
        _log.info("process %d of %d (pid %d) runs %s", number + 1, len(shares), os.getpid(), share)
    monitor = _monitor(arguments, siblings)
    if share.has_agent:
        _create_topics(arguments, ecosystem)
    services = _new_worker(ecosystem, connection, share.systems, siblings) if share.systems else []
    siblings.wait_for_all_to_load()
    if share.has_agent:
        services += _new_agent(ecosystem, connection)
    siblings.own_services = services
    return supervise([*services, siblings], connection, monitor, parent, logs_readiness=not number)


def _shares(ecosystem: Ecosystem, whole: Share, processes: int | None) -> list[Share]:
    if processes == 1 or not _CAN_FORK:
        return [whole]
    has_gpu = auto_finds_a_gpu(ecosystem)
    return share_out(ecosystem, whole, processes, cores=usable_cores(), has_gpu=has_gpu)


def _monitor(arguments: argparse.Namespace, siblings: Siblings) -> Monitor:
    """The first process serves `--metrics-port`, and asks the others on ports of their own."""
    if len(siblings.reports) == 1 or not arguments.metrics_port:
        return options.monitor_of(arguments)
    if siblings.own_number == 0:
        monitor = Monitor(siblings.other_metrics_ports)
        monitor.serve(arguments.metrics_host, arguments.metrics_port)
    else:
        monitor = Monitor()
        siblings.own.metrics_port = monitor.serve(LOOPBACK, 0)
    return monitor


def _new_agent(ecosystem: Ecosystem, connection: Connection) -> list[Service]:
    """The agent, and what runs beside it."""
    # Imported late, since Faust is slow to load and only the agent needs it.
    from polyvote_streams.agent.memory import AgentMemory, SharedWinners
    from polyvote_streams.agent.service import Agent

    needed = topics.all_topics(connection, ecosystem.served)
    of_memory = [connection.memory] if ecosystem.memory else []
    partitions = topics.require_topics(connection, needed + of_memory)
    rules = Rules(ecosystem)
    metrics.start_at_zero(rules)
    for warning in rules.warnings():
        _log.warning(warning)
    beside: list[Service] = [MistakeWatch(connection)]
    memory = None
    if ecosystem.memory:
        approvals = TopicCopy(copy_path(ecosystem.memory.path, connection), connection)
        start = approvals.position
        approvals.catch_up()
        _log.info("read %s from offset %d to %d", connection.memory, start, approvals.position)
        beside.append(Follower(partial(approvals.catch_up, seconds=1)))
        winners = None
        if topics.has_topic(connection, connection.winners):
            copy = WinnersCopy(ecosystem.memory, connection, approvals.identity)
            copy.catch_up()
            beside.append(Follower(copy.catch_up))
            if ecosystem.memory.cache_megabytes:
                repeats = Repeats(copy.winners, copy.fingerprints, ecosystem, rules)
                winners = SharedWinners(repeats, copy.freshen)
        else:
            _log.warning(_NO_WINNERS_TOPIC, connection.winners)
        memory = AgentMemory(approvals, rules, winners)
    return [Agent(rules, connection, partitions, agent_client_id(ecosystem), memory), *beside]


def _new_worker(
    ecosystem: Ecosystem, connection: Connection, names: list[str], siblings: Siblings
) -> list[Service]:
    """The worker, and what runs beside it."""
    needed = [connection.candidates, *map(connection.jobs, names)]
    memory = ecosystem.memory
    topics.require_topics(connection, needed + (topics.memory_topics(connection) if memory else []))
    beside: list[Service] = []
    if memory:
        eraser = CacheEraser(Path(memory.path), connection)
        eraser.catch_up()
        beside.append(Follower(eraser.catch_up))
    usage = UsageTopic(connection, Path(memory.path)) if memory else None
    load = loader(ecosystem, usage.exchange if usage else None)
    systems = _load_share(ecosystem, names, load, siblings)
    if not systems:
        return beside
    if topics.has_topic(connection, connection.winners):
        announce(connection, {name: each.fingerprints for name, each in systems.items()})
    elif memory:
        _log.warning(_NO_WINNERS_TOPIC, connection.winners)
    with as_pipeline_errors(connection):
        worker = Worker(systems.values(), connection, ecosystem.voting.heartbeat_seconds, usage)
    return [worker, *beside]


def _load_share(
    ecosystem: Ecosystem, names: list[str], load: Load, siblings: Siblings
) -> dict[str, LoadedSystem]:
    """Load those that can be downloaded. A pair may rely on a system in another process.

    Such a system counts as available until it is known to be missing. So the last process to load
    a pair's systems is the one to find that the pair has none.
    """
    missing = siblings.missing().difference(names)
    hoped_for = [name for name in siblings.systems if name not in missing]
    by_pair = ecosystem.systems_by_pair().values()
    groups = ([name for name in each if name in hoped_for] for each in by_pair)
    optional = [
        name for name in hoped_for if name in ecosystem.judges or ecosystem.served[name].trial
    ]
    loaded, _ = load_available(groups, lambda name: load(name) if name in names else None, optional)
    for name in names:
        siblings.note_missing(name, name not in loaded)
    return {name: system for name, system in loaded.items() if system is not None}
