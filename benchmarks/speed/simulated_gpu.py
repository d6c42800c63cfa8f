"""How well polyvote feeds a simulated GPU, beside the bare models and an earlier release.

python -m benchmarks.speed.simulated_gpu --text news/train.en chat/train.en --against c977c66
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import chain, zip_longest
from pathlib import Path
from random import Random
from statistics import median

from benchmarks.speed.simulated_run import LOADS
from polyvote_base.text_files import read_text, split_lines
from polyvote_text.sentences import split_sentences
from polyvote_workers.models.cache import converted_folder

_ROOT = Path(__file__).parents[2]
_SYSTEMS = 3
_SYSTEM = """
[systems.{number}]
engine = "ctranslate2"
model = "./{number}"
pairs = ["en:de"]
device = "cuda"
compute_type = "int8"
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--text", nargs="+", type=Path, required=True, metavar="FILE.en", help="beside FILE.de")
    add("--sentences", type=int, default=3000, metavar="N")
    add("--only", nargs="+", choices=LOADS, default=list(LOADS), help="the loads")
    add("--repeats", type=int, default=3, metavar="N", help="turns that each side takes")
    add("--against", metavar="COMMIT", help="an earlier release, to run in turn with this one")
    add("--same-answers", action="store_true", help="all three models give the very reference")
    add("--keep", type=Path, metavar="FOLDER", help="leave the set-up there, for a profiler")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch, "ecosystem")
        set_up(folder, pairs_in(arguments.text, arguments.sentences))
        earlier = arguments.against and _checked_out(arguments.against, Path(scratch, "earlier"))
        flags = [] if arguments.same_answers else ["differs"]
        for load in arguments.only:
            runs = []
            for _ in range(arguments.repeats):
                figures = _run(_ROOT, folder, load, *flags, "bare")
                figures["vs_bare"] = figures["bare_seconds"] / figures["seconds"]
                if earlier:
                    figures["earlier_seconds"] = _run(earlier, folder, load, *flags)["seconds"]
                    figures["vs_earlier"] = figures["earlier_seconds"] / figures["seconds"]
                runs.append(figures)
            for key in runs[0]:
                values = [run[key] for run in runs]
                spread = f"{min(values):.6g} to {max(values):.6g}"
                print(f"{f'{load}_{key}':32} {median(values):<10.6g} {spread}", flush=True)


def pairs_in(files: list[Path], count: int) -> list[tuple[str, str]]:
    """As many from each file, shuffled. A reference can answer only a line of one sentence."""
    corpora = []
    for file in files:
        sides = (split_lines(read_text(each)) for each in (file, file.with_suffix(".de")))
        lines = zip(*sides, strict=True)
        corpora.append([pair for pair in lines if len(list(split_sentences(pair[0], "en"))) == 1])
    pairs = list(dict(filter(None, chain.from_iterable(zip_longest(*corpora)))).items())
    if len(pairs) < count:
        raise SystemExit(f"--text: {count} different sentences are needed, and it has {len(pairs)}")
    return Random(0).sample(pairs[:count], count)


def set_up(folder: Path, pairs: list[tuple[str, str]]) -> None:
    """Three models with T5's tokeniser. Their weights are never read."""
    model = converted_folder("google-t5/t5-small", "int8")
    for number in range(_SYSTEMS):
        copy = folder / str(number)
        shutil.copytree(model, copy, ignore=shutil.ignore_patterns("*.bin"), dirs_exist_ok=True)
        (copy / "model.bin").touch()
    systems = (_SYSTEM.format(number=number) for number in range(_SYSTEMS))
    (folder / "polyvote.toml").write_text("".join(systems))
    (folder / "pairs.json").write_text(json.dumps(pairs))


def _checked_out(commit: str, folder: Path) -> Path:
    """That commit's product, with today's simulation."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=_ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    shutil.copytree(_ROOT / "benchmarks", folder / "benchmarks", dirs_exist_ok=True)
    return folder


def _run(root: Path, folder: Path, *arguments: str) -> dict[str, float]:
    packages = [root, *(each.parent for each in root.glob("*/polyvote_*") if each.is_dir())]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, packages))}
    command = [sys.executable, "-m", "benchmarks.speed.simulated_run", folder.resolve(), *arguments]
    return json.loads(subprocess.check_output(command, cwd=root, env=environment))


if __name__ == "__main__":
    main()
