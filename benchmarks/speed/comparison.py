"""Alternate polyvote and bare CTranslate2, since a shared machine's speed drifts."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.timing import Measurements, spread, timed
from polyvote import Request, Result, Translator

Requests = Sequence[tuple[str, Request]]
# Runs the requests as new tasks, and gives the seconds that they took with their results.
Side = Callable[[Requests], tuple[float, list[Result]]]


def compare(bench: Bench, requests: Requests, sides: Mapping[str, Side]) -> Measurements:
    """Each side's median ratio, and their range. The sides must make the same decodes."""
    bare = bench.bare
    ratios: defaultdict[str, list[float]] = defaultdict(list)
    rates: defaultdict[str, list[float]] = defaultdict(list)
    for _ in range(bench.repeats):
        bare_seconds = None
        for name, side in sides.items():
            seconds, results = side(requests)
            if not any(result.status == "ok" for result in results):
                raise SystemExit(f"every request failed: {results[0].error}")
            bare_seconds = bare_seconds or bare.seconds(requests, results)
            print(f"  {name}: {seconds:.1f} s, bare: {bare_seconds:.1f} s", file=sys.stderr)
            ratios[name].append(bare_seconds / seconds)
            rates[name].append(len(requests) / seconds)
    figures: Measurements = {
        "bare_batch_tokens": bare.setting.batch_tokens,
        "bare_threads_per_batch": bare.setting.threads_each,
    }
    for name in sides:
        figures |= spread(f"{name}_vs_bare", ratios[name])
        figures[f"{name}_requests_per_s"] = median(rates[name])
    return figures


def embedded(ecosystem: Path, policy: str | None = None) -> Side:
    def run(requests: Requests) -> tuple[float, list[Result]]:
        with Translator(ecosystem, policy=policy) as translator:
            translator.translate("This loads the models.", source="en", target="de")
            return timed(lambda: list(translator.submit(requests)))

    return run
