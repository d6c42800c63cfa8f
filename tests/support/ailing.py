"""`polyvote` with systems that misbehave as a JSON file says: `python -m ... FILE COMMAND...`.

The file maps a system's name to "raise", to a number of seconds for each batch, or to
what it does on one text: {"poison": text} raises, {"fatal": text} exits, and {"hang": text} and
{"freeze": text} never end, the last with the GIL.
It is read for every batch, so a test can change it at any time.
"""

import ctypes
import json
import os
import sys
import time
from pathlib import Path

from polyvote._cli import supervision
from polyvote._cli.main import run
from polyvote_workers.engines import loading
from polyvote_workers.engines.engine import Capacity
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.service import worker


class AilingEngine(RecordedEngine):
    # So that systems wait for each other's cores, as models do.
    device = "cpu"
    capacity = Capacity(cores_each=1)

    def __init__(self, system):
        super().__init__(system)
        self._name = Path(system.output).stem

    def decode(self, inputs, on_output):
        texts = [each.text for each in inputs]
        orders = Path(sys.argv[1])
        match json.loads(orders.read_text()).get(self._name, 0.01):
            case "raise":
                raise RuntimeError("out of order")
            case {"poison": text} if text in texts:
                raise ValueError("poisoned")
            case {"fatal": text} if text in texts:
                _count_death(orders)
                os._exit(0)
            case {"hang": text} if text in texts:
                _count_death(orders)
                time.sleep(3600)
            case {"freeze": text} if text in texts:
                _count_death(orders)
                ctypes.PyDLL(None).sleep(3600)
            case int(seconds) | float(seconds):
                orders.with_name(f"{self._name}.{seconds}.started").touch()
                time.sleep(seconds)
        return super().decode(inputs, on_output)


def _count_death(orders):
    with orders.with_name("deaths").open("a") as deaths:
        deaths.write("x")


if __name__ == "__main__":
    loading.RecordedEngine = AilingEngine
    if seconds := os.environ.get("STUCK_BATCH_SECONDS"):
        worker.STUCK_BATCH_SECONDS = float(seconds)
        supervision._FROZEN_SECONDS, supervision._WATCHDOG_SECONDS = float(seconds) + 2, 1.0
    sys.exit(run(sys.argv[2:]))
