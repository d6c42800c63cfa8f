"""`benchmarks/run`: run the groups asked for, and print their figures as one object."""

import argparse
import importlib
import json
import os
import platform
import signal
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.bench import Bench

_GROUPS = ("agreement", "agent", "embedded", "pipeline", "rounds", "bounds")


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("-e", "--ecosystem", type=Path, help="models to use in place of the demo's")
    parser.add_argument("--task-lines", type=int, default=80, choices=range(1, 201), metavar="N",
                        help="in each of the model rows' 20 tasks (default 80)")  # fmt: skip
    parser.add_argument("--only", nargs="+", choices=_GROUPS, default=_GROUPS, metavar="GROUP",
                        help=f"of {', '.join(_GROUPS)}")  # fmt: skip
    arguments = parser.parse_args()
    # So that the broker and the services are stopped too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    figures: dict[str, object] = {
        "machine": f"{os.cpu_count()} cores, {platform.machine()}",
        "python": platform.python_version(),
        "device": arguments.device,
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        Bench(Path(folder), arguments.device, arguments.ecosystem, arguments.task_lines) as bench,
    ):
        for group in arguments.only:
            print(f"measuring: {group}", file=sys.stderr)
            measured = importlib.import_module(f"benchmarks.speed.{group}").measure(bench)
            figures |= {key: round(value, 3) for key, value in measured.items()}
    if arguments.json:
        print(json.dumps(figures))
    else:
        for key, value in figures.items():
            print(f"{key:40} {value}")


main()
