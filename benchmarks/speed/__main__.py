"""`benchmarks/run`: run the groups asked for, and print their figures as one object."""

import argparse
import importlib
import json
import os
import platform
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.speed import tasks
from benchmarks.speed.bench import Bench
from benchmarks.speed.timing import Measurements

_RUNNERS = ("embedded", "pipeline")
_GROUPS = ("agreement", "agent", "document", *_RUNNERS, "rounds", "bounds", "heavy")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("-e", "--ecosystem", type=Path, help="models to use in place of the demo's")
    parser.add_argument("--text", nargs="+", type=Path, default=[], metavar="FILE",
                        help="English lines to mix, in place of generated ones")  # fmt: skip
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 101), metavar="N",
                        help="turns that each side of a ratio takes (default 3)")  # fmt: skip
    parser.add_argument("--document-lines", type=int, default=300, choices=range(11, 10_001),
                        metavar="N", help="in the one document (default 300)")  # fmt: skip
    parser.add_argument("--task-lines", type=int, default=80, choices=range(1, 201), metavar="N",
                        help="in each of the model rows' 20 tasks (default 80)")  # fmt: skip
    parser.add_argument("--bare-batch-tokens", type=int, choices=range(1, 2**20), metavar="N",
                        help="the baseline's (default: the fastest on a sample)")  # fmt: skip
    parser.add_argument("--only", nargs="+", choices=_GROUPS, default=_GROUPS, metavar="GROUP",
                        help=f"of {', '.join(_GROUPS)}")  # fmt: skip
    arguments = parser.parse_args()
    # So that the broker and the services are stopped too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    figures: dict[str, object] = {
        "machine": f"{os.cpu_count()} cores, {platform.machine()}",
        "python": platform.python_version(),
        "device": arguments.device,
        "text": "given" if arguments.text else "generated",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(Path(folder), arguments) as bench,
    ):
        for measured in _measure(bench, arguments.only):
            figures |= {key: round(value, 3) for key, value in measured.items()}
    if arguments.json:
        print(json.dumps(figures))
    else:
        for key, value in figures.items():
            print(f"{key:40} {value}")


def _measure(bench: Bench, groups: Sequence[str]) -> Iterator[Measurements]:
    # The runners make the same decodes, so they share each run of the baseline.
    runners = [group for group in _RUNNERS if group in groups]
    for group in groups:
        if group not in runners:
            print(f"measuring: {group}", file=sys.stderr)
            yield importlib.import_module(f"benchmarks.speed.{group}").measure(bench)
        elif group == runners[0]:
            print(f"measuring: {', '.join(runners)}", file=sys.stderr)
            yield tasks.measure(bench, runners)


main()
