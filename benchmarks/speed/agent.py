"""The agent's CPU time and a lone request's latency, beside a bare Faust pass-through."""

import sys
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.bench import Bench
from benchmarks.speed.load import Load
from benchmarks.speed.timing import Measurements, latencies, spread, timed
from tests.support.pipeline import Pipeline
from tests.support.processes import POLYVOTE, ROOT, Process
from tests.support.recordings import Recordings

_REQUESTS = 20_000
_LONE_REQUESTS = 300


def measure(bench: Bench) -> Measurements:
    recordings = bench.recordings()
    folder = recordings.path.parent
    figures: Measurements = {}
    bare_ms, flow_ms = [], []
    # In turns, since a shared machine's speed drifts.
    for turn in range(bench.repeats):
        with bench.pipeline(folder) as pipeline:
            bare_ms += _cpu_ms(pipeline, recordings, _start_passthrough(pipeline, folder))
            if turn == 0:
                figures |= latencies("passthrough_latency", _lone_requests(pipeline, recordings))
        with bench.pipeline(folder) as pipeline:
            launcher = [sys.executable, "-m", "benchmarks.speed.without_agreement"]
            agent, _ = _start_parts(pipeline, launcher)
            flow_ms += _cpu_ms(pipeline, recordings, agent)
    with bench.pipeline(folder) as pipeline:
        agent_ms, worker_ms = _cpu_ms(pipeline, recordings, *_start_parts(pipeline, POLYVOTE))
        figures |= latencies("lone_request_latency", _lone_requests(pipeline, recordings))
    ratios = [flow / bare for flow, bare in zip(flow_ms, bare_ms, strict=True)]
    figures |= spread("agent_vs_passthrough", ratios)
    return figures | {
        "passthrough_cpu_ms": median(bare_ms),
        "agent_cpu_ms_without_agreement": median(flow_ms),
        "agent_cpu_ms": agent_ms,
        "recorded_worker_cpu_ms": worker_ms,
    }


def _start_passthrough(pipeline: Pipeline, folder: Path) -> Process:
    arguments = [pipeline.broker.address, pipeline.prefix, folder]
    command = [sys.executable, "-m", "benchmarks.speed.passthrough", *arguments]
    pipeline.processes.append(Process(command, folder / "passthrough.log", cwd=ROOT))
    return pipeline.processes[-1].wait_until_ready()


def _start_parts(pipeline: Pipeline, launcher: list[str]) -> list[Process]:
    parts = pipeline.start("agent", launcher=launcher, cwd=ROOT), pipeline.start("worker")
    return [part.wait_until_ready() for part in parts]


def _cpu_ms(pipeline: Pipeline, recordings: Recordings, *processes: Process) -> list[float]:
    """CPU time a request, of each process, for a burst from 20 tasks."""

    def used() -> list[float]:
        times = [psutil.Process(process.popen.pid).cpu_times() for process in processes]
        return [each.user + each.system for each in times]

    with Load(pipeline) as load:
        load.run(recordings.interleaved(2000, tasks=20, seed=1))
        before = used()
        load.run(recordings.interleaved(_REQUESTS, tasks=20))
    return [(end - start) / _REQUESTS * 1000 for start, end in zip(before, used(), strict=True)]


def _lone_requests(pipeline: Pipeline, recordings: Recordings) -> list[float]:
    seconds = []
    with Load(pipeline) as load:
        for task, request in recordings.interleaved(_LONE_REQUESTS, tasks=1):
            time.sleep(0.02)
            seconds.append(timed(lambda task=task, request=request: load.ask(task, request))[0])
    return seconds
