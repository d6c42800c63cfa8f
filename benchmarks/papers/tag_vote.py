"""Both papers joined: the tag sets of one model are an ecosystem, and vote through Kafka."""

import json
import tempfile
from argparse import Namespace
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import fmean

from benchmarks.papers import steps, tag_corpora
from benchmarks.papers.tag_runs import Run, lines_of
from polyvote import Client, Result
from polyvote._evaluation.scoring import Scorer
from tests.support.pipeline import Broker, Pipeline

_REFERENCES = 50
_TASK = "test"


def report(runs: list[Run], arguments: Namespace) -> None:
    scorer = Scorer(lines_of("test", "de", arguments), "de")
    rows = []
    with tempfile.TemporaryDirectory() as kafka_folder:
        broker = Broker(Path(kafka_folder)).start()
        try:
            for references in (0, _REFERENCES):
                for run in runs:
                    folder = arguments.work / "votes" / f"{run.name}-{references}"
                    _write_ecosystem(folder, run, references, arguments)
                    results, leader = _vote(broker, folder, lines_of("test", "en", arguments))
                    rows.append([references, run.name, *_figures(results, scorer), leader])
        finally:
            broker.process.kill()
    shares = [f"% won by {corpus}" for corpus in tag_corpora.CORPORA]
    headings = ["references", "model", "BLEU", "failed", "decodes", *shares, "most expertise"]
    steps.print_table("`voting-2-audit` among the multi-tag model's tags", headings, rows)


def _write_ecosystem(folder: Path, run: Run, references: int, arguments: Namespace) -> None:
    model = run.trained().ctranslate2
    systems = {
        f"systems.{corpus}": {
            "engine": "ctranslate2",
            "model": str(model),
            "pairs": [str(steps.PAIR)],
            "tags": run.tags(corpus),
            "beam": 1,
        }
        for corpus in tag_corpora.CORPORA
    }
    path = folder / "polyvote.toml"
    steps.write_toml(path, {"voting": {"policy": "voting-2-audit"}, **systems})
    if references:
        sample = {language: folder / f"sample.{language}" for language in steps.PAIR}
        for language, file in sample.items():
            steps.write_lines(file, lines_of("dev", language, arguments)[:references])
        steps.polyvote("calibrate", sample["en"], "--reference", sample["de"], "-e", path)


def _vote(broker: Broker, folder: Path, source: list[str]) -> tuple[list[Result], str]:
    """The results of one task, and the system that it ends up trusting most."""
    with closing(Pipeline(broker, folder)) as pipeline:
        pipeline.start_parts()
        with Client(broker.address, prefix=pipeline.prefix, timeout=900) as client:
            results = list(client.stream(source, source="en", target="de", task=_TASK))
        inspected = json.loads(steps.polyvote("inspect", _TASK, "--json", *pipeline.flags))
    [state] = inspected["states"]
    return results, max(state["systems"], key=lambda row: row["expertise"])["system"]


def _figures(results: list[Result], scorer: Scorer) -> list[object]:
    wins = Counter(result.system for result in results)
    return [
        f"{scorer.bleu([result.text or '' for result in results]):.2f}",
        sum(result.text is None for result in results),
        f"{fmean(len(result.candidates) for result in results):.2f}",
        *(round(100 * wins[corpus] / len(results)) for corpus in tag_corpora.CORPORA),
    ]
