"""`polyvote` on the simulated GPU: `python -m ... FOLDER COMMAND...`, with a set-up in FOLDER."""

import json
import sys
from pathlib import Path

from benchmarks.speed.simulated_device import Device
from polyvote._cli.main import run

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    pairs = json.loads((folder / "pairs.json").read_text())
    Device(folder / "0", pairs, differs=True).install()
    sys.exit(run(sys.argv[2:]))
