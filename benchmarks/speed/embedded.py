"""Twenty tasks through the embedded runner, beside bare CTranslate2."""

from benchmarks.speed.bare import bare_seconds
from benchmarks.speed.bench import Bench, Measurements, timed
from benchmarks.speed.sentences import twenty_tasks
from polyvote import Translator


def measure(bench: Bench) -> Measurements:
    requests = twenty_tasks(bench.task_lines)
    with Translator(bench.models) as translator:
        translator.translate("This loads the models.", source="en", target="de")
        seconds, results = timed(lambda: list(translator.submit(requests)))
        bare = bare_seconds(bench.models, requests, results)
    return {"embedded_vs_bare": bare / seconds, "embedded_requests_per_s": len(requests) / seconds}
