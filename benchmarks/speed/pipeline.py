"""Twenty tasks through Kafka, the agent and a worker, beside bare CTranslate2."""

from benchmarks.speed.bare import bare_seconds
from benchmarks.speed.bench import Bench, Measurements, timed
from benchmarks.speed.sentences import twenty_tasks
from polyvote import Client


def measure(bench: Bench) -> Measurements:
    requests = twenty_tasks(bench.task_lines)
    with bench.pipeline(bench.models.parent) as pipeline:
        for part in ("worker", "agent"):
            pipeline.start(part).wait_until_ready()
        with Client(pipeline.broker.address, prefix=pipeline.prefix) as client:
            client.translate("This warms the pipeline.", source="en", target="de")
            seconds, results = timed(lambda: list(client.submit(requests)))
    bare = bare_seconds(bench.models, requests, results)
    return {"pipeline_vs_bare": bare / seconds, "pipeline_requests_per_s": len(requests) / seconds}
