"""One document in rounds, beside the paper's one request at a time."""

from benchmarks.speed.bench import Bench
from benchmarks.speed.timing import Measurements, timed
from polyvote import Translator


def measure(bench: Bench) -> Measurements:
    document = bench.lines(bench.document_lines)
    in_rounds = _lines_per_second(bench, document, window=None)
    # From the middle, because a task's first requests may be put to more systems than the rest.
    sequential = _lines_per_second(bench, document[10:60], window=1, warm_up=document[:10])
    return {"rounds_vs_sequential": in_rounds / sequential, "document_lines_per_s": in_rounds}


def _lines_per_second(
    bench: Bench, lines: list[str], window: int | None, warm_up: list[str] | None = None
) -> float:
    with Translator(bench.models, window=window) as translator:
        translator.translate("This loads the models.", source="en", target="de", task="loading")
        list(translator.stream(warm_up or [], source="en", target="de"))
        seconds, _ = timed(lambda: list(translator.stream(lines, source="en", target="de")))
    return len(lines) / seconds
