"""Memory, scaling and fairness under bursts of 100,000 requests, with recorded systems."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import urlopen

from benchmarks.speed.bench import Bench
from benchmarks.speed.load import Load
from benchmarks.speed.timing import Measurements, latencies, timed
from tests.support.pipeline import Pipeline
from tests.support.processes import Process, eventually, free_port
from tests.support.recordings import Recordings

_BURST = 100_000


def measure(bench: Bench) -> Measurements:
    recordings = bench.recordings()
    small, _ = _one_task(bench, recordings, _BURST // 10)
    large, peak = _one_task(bench, recordings, _BURST)
    figures = {
        "burst_seconds": large,
        "burst_time_growth": large / small,
        "burst_agent_peak_mb": peak,
    }
    return figures | _chats_during_a_burst(bench, recordings) | _many_tasks(bench, recordings)


def _peak_mb(process: Process) -> float:
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def _one_task(bench: Bench, recordings: Recordings, count: int) -> tuple[float, float]:
    requests = recordings.interleaved(count, tasks=1)
    with bench.pipeline(recordings.path.parent) as pipeline, Load(pipeline) as load:
        agent, _ = pipeline.start_parts()
        return timed(lambda: load.run(requests))[0], _peak_mb(agent)


def _chats_during_a_burst(bench: Bench, recordings: Recordings) -> Measurements:
    requests = recordings.interleaved(_BURST, tasks=1)
    is_over = threading.Event()

    def chat(pipeline: Pipeline, partition: int) -> list[float]:
        seconds = []
        with Load(pipeline) as load:
            while not is_over.wait(0.1):
                seconds.append(timed(lambda: load.ask("chat", requests[0][1], partition))[0])
        return seconds

    with bench.pipeline(recordings.path.parent) as pipeline, Load(pipeline) as bulk:
        pipeline.start_parts()
        with ThreadPoolExecutor() as threads:
            same, other = (threads.submit(chat, pipeline, partition) for partition in (0, 1))
            try:
                bulk.run(requests, partition=0)
            finally:
                is_over.set()
    figures = latencies("chat_same_partition", same.result())
    figures["chat_same_partition_max_ms"] = max(same.result()) * 1000
    return figures | latencies("chat_other_partition", other.result())


def _many_tasks(bench: Bench, recordings: Recordings) -> Measurements:
    recordings.rewrite(expiry_seconds=60)
    numbered = enumerate(recordings.interleaved(_BURST, tasks=1))
    requests = [(f"task-{number}", request) for number, (_, request) in numbered]
    port = free_port()

    def tasks_left() -> float:
        time.sleep(1)
        lines = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode().splitlines()
        return sum(float(line.split()[1]) for line in lines if line.startswith("polyvote_tasks{"))

    with bench.pipeline(recordings.path.parent) as pipeline, Load(pipeline) as load:
        agent, _ = pipeline.start_parts("--metrics-port", port)
        seconds, _ = timed(lambda: load.run(requests))
        eventually(lambda: tasks_left() == 0, 300, pipeline.logs)
        return {
            "many_tasks_seconds": seconds,
            "many_tasks_agent_peak_mb": _peak_mb(agent),
            "many_tasks_left_after_expiry": tasks_left(),
        }
