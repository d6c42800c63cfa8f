"""One load on the simulated GPU, in a process of its own. It prints its figures as JSON.

It uses only polyvote's public names, so that it can measure an earlier release too.
"""

import json
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.speed.simulated_device import END, Device, Translator, batches_of

TASKS = 150
# By name: the policy, and the number of tasks.
LOADS = {
    "all_asked": ("voting-2-real", 1),
    "audit": ("voting-2-audit", 1),
    "tasks": ("voting-2-audit", TASKS),
}
_BARE_BATCH_TOKENS = (8192, 32768)
_BARE_STREAMS = (2, 4)


def measure(folder: Path, load: str, *, differs: bool, with_bare: bool) -> dict[str, float]:
    pairs = json.loads((folder / "pairs.json").read_text())
    device = Device(folder / "0", pairs, differs=differs)
    device.install()
    import polyvote

    policy, tasks = LOADS[load]
    requests = [
        (f"task-{number % tasks}", polyvote.Request(text, "en", "de"))
        for number, (text, _) in enumerate(pairs)
    ]
    with polyvote.Translator(folder / "polyvote.toml", policy=policy) as translator:
        translator.translate("This loads the models.", source="en", target="de")
        device.batches.clear()
        started, used = time.perf_counter(), time.process_time()
        results = list(translator.submit(requests))
        seconds, used = time.perf_counter() - started, time.process_time() - used
    texts = defaultdict(list)
    for (text, _), result in zip(pairs, results, strict=True):
        for candidate in result.candidates:
            texts[candidate.system].append(text)
    figures = {
        "seconds": seconds,
        "cpu_ms_a_request": 1000 * used / len(pairs),
        "failed": sum(result.status != "ok" for result in results),
        "candidates": sum(map(len, texts.values())),
        "decodes": sum(device.batches),
        "batches": len(device.batches),
        "median_batch": median(device.batches),
    }
    if with_bare:
        settings = product(_BARE_BATCH_TOKENS, _BARE_STREAMS)
        figures["bare_seconds"] = min(_bare_seconds(device, texts, *each) for each in settings)
    return figures


def _bare_seconds(device: Device, texts: dict[str, list[str]], tokens: int, streams: int) -> float:
    """The models alone: all at once, with every sentence from the start, sorted by length."""
    models = {name: device.translator(name, inter_threads=streams) for name in texts}

    def decode(model: Translator, batch: list[list[str]]) -> Any:
        return device.subwords.decode([each.hypotheses[0] for each in model.translate_batch(batch)])

    started = time.perf_counter()
    with ThreadPoolExecutor(64) as threads:
        for name, model in models.items():
            encoded = device.subwords.encode(texts[name], out_type=str)
            source = [[*device.prompt, *each, END] for each in encoded]
            for places in batches_of(source, tokens):
                threads.submit(decode, model, [source[place] for place in places])
    return time.perf_counter() - started


if __name__ == "__main__":
    folder_name, load_name, *flags = sys.argv[1:]
    options = {"differs": "differs" in flags, "with_bare": "bare" in flags}
    print(json.dumps(measure(Path(folder_name), load_name, **options)))
