"""Twenty tasks, embedded and through Kafka, beside bare CTranslate2."""

from functools import partial

from benchmarks.speed.bench import Bench
from benchmarks.speed.comparison import Requests, compare, embedded
from benchmarks.speed.timing import Measurements, timed
from polyvote import Client, Request, Result

_TASKS = 20


def measure(bench: Bench, runners: list[str]) -> Measurements:
    lines = bench.lines(_TASKS * bench.task_lines)
    requests = [(f"task-{n % _TASKS}", Request(text, "en", "de")) for n, text in enumerate(lines)]
    sides = {"embedded": embedded(bench.models), "pipeline": partial(_through_kafka, bench)}
    return compare(bench, requests, {runner: sides[runner] for runner in runners})


def _through_kafka(bench: Bench, requests: Requests) -> tuple[float, list[Result]]:
    # The agent and the worker are stopped after each run, so that they slow no other side.
    with bench.pipeline(bench.models.parent) as pipeline:
        for part in [pipeline.start("worker"), pipeline.start("agent")]:
            part.wait_until_ready()
        with Client(pipeline.broker.address, prefix=pipeline.prefix, timeout=900) as client:
            client.translate("This warms the pipeline.", source="en", target="de")
            return timed(lambda: list(client.submit(requests)))
