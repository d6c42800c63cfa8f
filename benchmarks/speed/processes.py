"""What `polyvote up --processes N` gains on the simulated GPU, through Kafka.

python -m benchmarks.speed.processes --text news/train.en chat/train.en --processes 1 2 4

The simulation lets the batches of different processes overlap, which a real GPU may not.
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.load import Load
from benchmarks.speed.simulated_gpu import pairs_in, set_up
from benchmarks.speed.simulated_run import TASKS
from benchmarks.speed.timing import timed
from polyvote import Request
from tests.support.pipeline import Broker, Pipeline
from tests.support.processes import ROOT

_SENTENCES_TO_WARM_UP = 300


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--text", nargs="+", type=Path, required=True, metavar="FILE.en", help="beside FILE.de")
    add("--sentences", type=int, default=3000, metavar="N")
    add("--processes", nargs="+", type=int, default=[1, 2, 4], metavar="N")
    add("--repeats", type=int, default=3, metavar="N", help="turns that each side takes")
    arguments = parser.parse_args()
    pairs = pairs_in(arguments.text, _SENTENCES_TO_WARM_UP + arguments.sentences)
    requests = [
        (f"task-{number % TASKS}", Request(text, "en", "de"))
        for number, (text, _) in enumerate(pairs)
    ]
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        set_up(folder, pairs)
        (folder / "kafka").mkdir()
        broker = Broker(folder / "kafka").start()
        try:
            for processes in arguments.processes * arguments.repeats:
                with closing(Pipeline(broker, folder)) as pipeline:
                    for key, value in _measure(pipeline, processes, requests).items():
                        figures[f"{processes}: {key}"].append(value)
        finally:
            broker.process.kill()
    for key, values in figures.items():
        print(f"{key:48} {median(values):<8.3g} {min(values):.3g} to {max(values):.3g}")


def _measure(
    pipeline: Pipeline, processes: int, requests: list[tuple[str, Request]]
) -> dict[str, float]:
    launcher = [
        sys.executable,
        "-m",
        "benchmarks.speed.on_simulated_gpu",
        pipeline.ecosystem.parent,
    ]
    up = pipeline.start("up", "--processes", processes, launcher=launcher, cwd=ROOT)
    up.wait_until_ready()
    shares = re.findall(r"\(pid (\d+)\) runs (.+)", up.log)
    watched = {share: psutil.Process(int(pid)) for pid, share in shares}
    watched["the broker"] = psutil.Process(pipeline.broker.process.popen.pid)
    watched["the client"] = psutil.Process()

    def cpu_seconds() -> dict[str, float]:
        return {name: sum(process.cpu_times()[:2]) for name, process in watched.items()}

    warm_up, measured = requests[:_SENTENCES_TO_WARM_UP], requests[_SENTENCES_TO_WARM_UP:]
    with Load(pipeline) as load:
        load.run(warm_up)
        before = cpu_seconds()
        seconds, _ = timed(lambda: load.run(measured))
        after = cpu_seconds()
    results = pipeline.wait_for_results(len(requests)).values()
    figures = {
        "requests a second": len(measured) / seconds,
        "failed": sum(result["status"] != "ok" for result in results),
    }
    for name in watched:
        figures[f"CPU ms a request, {name}"] = 1000 * (after[name] - before[name]) / len(measured)
    return figures


if __name__ == "__main__":
    main()
