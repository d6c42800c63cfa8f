"""Cuong (2019): six domain systems, each task translated without its own."""

import json
import random
from argparse import Namespace
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any

from benchmarks.papers import steps
from benchmarks.papers.ensemble import ensemble_engine
from benchmarks.papers.voting_tables import print_tables
from polyvote._corpus.pairs import read_pairs
from polyvote._training.folder import Folder


def main() -> None:
    parser = steps.parser_for(__doc__)
    parser.add_argument("--words", type=int, default=10_000, help="to train on, from each domain")
    parser.add_argument("--test-lines", type=int, default=150, help="of each domain")
    parser.add_argument("--batch-tokens", type=int, default=512, help="of every run")
    parser.add_argument("--learning-rate", type=float, default=1e-3, help="at its peak")
    parser.add_argument("--runs", type=int, default=20, help="of each policy")
    arguments = steps.start(parser, "runs")
    work = arguments.work
    domains = sorted(path.name for path in (arguments.corpora / "en-de").iterdir() if path.is_dir())
    sources = {domain: _prepare(domain, arguments) for domain in domains}

    def record(group: str, name: str, model: str | Path, *tags: str) -> None:
        engine = steps.engine_for(model, tags)
        for task, source in sources.items():
            folder = _task(work, group, task)
            steps.decode(
                engine,
                source,
                folder / "systems" / f"{name}.txt",
                confidences_path=folder / "confidences" / f"{name}.txt",
            )

    record("baselines", "untrained", arguments.model)
    models = {}
    for domain in domains:
        models[domain] = _trained(domain, [domain], "none", arguments)
        record("domains", domain, models[domain].ctranslate2)
    tagged = _trained("tagged", domains, "single-tag", arguments)
    for domain in domains:
        record("tagged", domain, tagged.ctranslate2, f"<{domain}>")
    everything = _trained("everything", domains, "none", arguments)
    record("baselines", "everything", everything.ctranslate2)
    for task, source in sources.items():
        path = _task(work, "baselines", task) / "systems" / "combination.txt"
        if not path.exists():
            others = [folder for domain, folder in models.items() if domain != task]
            steps.decode(ensemble_engine(others), source, path)

    for group, served in (("domains", models), ("tagged", dict.fromkeys(domains, tagged))):
        _write_ecosystem(work / f"{group}.toml", served, is_tagged=group == "tagged")
    print_tables(
        work,
        domains=_evaluate("domains", arguments, "--leave-one-out"),
        other_tags=_evaluate("tagged", arguments, "--leave-one-out"),
        all_tags=_evaluate("tagged", arguments),
    )


def _task(work: Path, group: str, domain: str) -> Path:
    return work / group / "en-de" / domain


def _prepare(domain: str, arguments: Namespace) -> list[str]:
    """Write the domain's training sample and task folders, and return its test source."""
    folder = arguments.corpora / "en-de" / domain
    pairs = list(read_pairs([folder / "train.en", folder / "train.de"], steps.PAIR))
    random.Random(domain).shuffle(pairs)
    words = list(accumulate(len(source.split()) for source, _ in pairs))
    sample = pairs[: bisect_right(words, arguments.words)]
    test = {}
    for side, language in enumerate(steps.PAIR):
        steps.write_lines(
            arguments.work / f"data/{domain}.{language}", (pair[side] for pair in sample)
        )
        test[language] = steps.read_lines(folder / f"test.{language}")[: arguments.test_lines]
    for group in ("domains", "tagged", "baselines"):
        steps.write_lines(_task(arguments.work, group, domain) / "source.txt", test["en"])
        steps.write_lines(_task(arguments.work, group, domain) / "reference.txt", test["de"])
    return test["en"]


def _trained(name: str, domains: list[str], scheme: str, arguments: Namespace) -> Folder:
    corpora = {
        domain: {"source": f"../data/{domain}.en", "target": f"../data/{domain}.de"}
        for domain in domains
    }
    recipe = arguments.work / "models" / f"{name}.toml"
    return steps.trained(recipe, str(steps.PAIR), scheme, corpora, steps.training_of(arguments))


def _write_ecosystem(path: Path, models: dict[str, Folder], *, is_tagged: bool) -> None:
    tables = {
        f"systems.{domain}": {
            "engine": "ctranslate2",
            "model": f"./{folder.ctranslate2.relative_to(path.parent)}",
            "pairs": [str(steps.PAIR)],
            "tags": [f"<{domain}>"] if is_tagged else [],
            "beam": 1,
            "domain_text": f"data/{domain}.en",
        }
        for domain, folder in models.items()
    }
    steps.write_toml(path, tables)


def _evaluate(group: str, arguments: Namespace, *flags: str) -> Any:
    """Run `polyvote evaluate` at the paper's window of 1.

    It is always run afresh, since it is quick and the policies may have changed.
    """
    tasks = arguments.work / group
    options = ["-e", f"{tasks}.toml", "--window", 1, "--runs", arguments.runs, "--json", *flags]
    figures = steps.polyvote("evaluate", tasks, *options)
    steps.write_lines(arguments.work / f"{group}{''.join(flags)}.json", [figures.strip()])
    return json.loads(figures)


if __name__ == "__main__":
    main()
