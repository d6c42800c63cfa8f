"""A chat's longest wait beside heavy requests on its partition.

The chat has its own pair and worker, so that what it waits for is the agent.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.load import Load
from benchmarks.speed.timing import Measurements, timed
from polyvote import Request
from tests.support.pipeline import Pipeline

_WORDS = [f"word{number}" for number in range(6000)]
_TABLE = "<table>" + "".join(f"<tr><td>{word}</td></tr>" for word in _WORDS[:2200]) + "</table>"
# So many blank requests come first that the next 32 make one round.
_BLANKS = 128


def _write_ecosystem(folder: Path, systems: int, text: str) -> list[str]:
    lines = ["[voting]", 'policy = "voting-1"', "silence_seconds = 600"]
    # With a memory, the agent parses each page once more. The cache would spare it the votes.
    lines += ["[memory]", "cache_megabytes = 0.001"]
    names = [f"bulk{number}" for number in range(systems)]
    sources = ["Hello.", text, *_WORDS]
    (folder / "source.txt").write_text("\n".join(sources))
    for name in [*names, "chat"]:
        (folder / f"{name}.txt").write_text(
            "\n".join(each.replace("word1", name[-2:], 9) for each in sources)
        )
        pair = "en:fr" if name == "chat" else "en:de"
        lines += [f"[systems.{name}]", 'engine = "recorded"', f'pairs = ["{pair}"]']
        lines += ['source = "source.txt"', f'output = "{name}.txt"']
    (folder / "polyvote.toml").write_text("\n".join(lines))
    return names


def _longest_wait(pipeline: Pipeline, systems: list[str], heavy: Request) -> float:
    for part in (["agent"], ["worker", "chat"], ["worker", *systems]):
        pipeline.start(*part).wait_until_ready()
    hello = Request("Hello.", "en", "fr")
    requests = [("bulk", Request("", "en", "de"))] * _BLANKS + [("bulk", heavy)] * 32
    with Load(pipeline) as chat, Load(pipeline) as bulk, ThreadPoolExecutor() as threads:
        chat.ask("chat", hello, 0)
        threads.submit(bulk.send, requests, 0)
        waits: list[float] = []
        while chat.results_so_far() < 1 + len(waits) + len(requests):
            waits.append(timed(lambda: chat.ask("chat", hello, 0))[0])
    return max(waits)


def measure(bench: Bench) -> Measurements:
    loads = {
        "tables": (3, Request(_TABLE, "en", "de", format="html")),
        "long_texts": (20, Request(" ".join(_WORDS), "en", "de")),
    }
    figures: Measurements = {}
    for name, (count, heavy) in loads.items():
        folder = bench.new_folder()
        systems = _write_ecosystem(folder, count, heavy.text)
        with bench.pipeline(folder) as pipeline:
            figures[f"chat_beside_{name}_longest_s"] = _longest_wait(pipeline, systems, heavy)
    return figures
