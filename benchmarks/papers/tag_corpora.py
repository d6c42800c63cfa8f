"""The four corpora of Mino et al.'s Table 3, made from different lines of one training set."""

import logging
from argparse import Namespace
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.papers import steps
from benchmarks.papers.editor import Editor
from polyvote._corpus.pairs import read_pairs
from polyvote_schemas.languages import Pair

_log = logging.getLogger("polyvote")
_REVERSE = Pair("de", "en")
# For each clean pair, the paper has so many noisy ones, and so many lines with no translation.
_NOISY_SHARE = 286_247 / 220_180
_MONOLINGUAL_SHARE = 533_581 / 220_180
# As in the paper, NS is text as a news desk writes it, and CE is content-equivalent translation.
CORPORA: dict[str, dict[str, object]] = {
    "CE": {"source_style": "NS", "target_style": "CE"},
    "AA": {"source_style": "NS", "target_style": "NS", "aligned_automatically": True},
    "by-CE": {"target_style": "NS", "back_translated_by": "CE-NMT", "adapted_to": "CE"},
    "by-AA": {"target_style": "NS", "back_translated_by": "AA-NMT", "adapted_to": "AA"},
}


def files_of(corpus: str, pair: Pair = steps.PAIR) -> dict[str, str]:
    """As a recipe in the models folder names them."""
    return {side: f"../data/{corpus}.{language}" for side, language in pair._asdict().items()}


def build(arguments: Namespace) -> None:
    data = arguments.work / "data"
    folder = arguments.corpora / "en-de" / arguments.domain
    pairs = list(read_pairs([folder / "train.en", folder / "train.de"], steps.PAIR))
    Random(0).shuffle(pairs)
    unused = iter(pairs)
    clean = list(islice(unused, arguments.clean_pairs))
    noisy = list(islice(unused, round(arguments.clean_pairs * _NOISY_SHARE)))
    monolingual = list(islice(unused, round(arguments.clean_pairs * _MONOLINGUAL_SHARE)))
    background = [german for _, german in unused]
    if len(background) < len(clean):
        raise SystemExit(f"--clean-pairs: {folder} is too small for {arguments.clean_pairs}")

    editor = Editor(background, Random(0))
    edits = [editor.edit(german) for _, german in noisy]
    _log.info(
        "of %d noisy pairs, %d omit, %d add, and %d do either",
        len(edits),
        sum(edit.has_omission for edit in edits),
        sum(edit.has_addition for edit in edits),
        sum(edit.has_omission or edit.has_addition for edit in edits),
    )
    _write(data, "CE", clean)
    _write(data, "AA", ((pair[0], edit.text) for pair, edit in zip(noisy, edits, strict=True)))

    german = [editor.edit(line).text for _, line in monolingual]
    for corpus in ("CE", "AA"):
        steps.write_lines(data / f"by-{corpus}.de", german)
        path = data / f"by-{corpus}.en"
        if not path.exists():
            engine = steps.engine_for(_back_translator(corpus, arguments), pair=_REVERSE)
            steps.decode(engine, german, path, _REVERSE)


def _back_translator(corpus: str, arguments: Namespace) -> Path:
    recipe = arguments.work / "models" / f"{corpus}-NMT.toml"
    training = steps.training_of(arguments) | {"model": arguments.reverse_model}
    corpora = {corpus: files_of(corpus, _REVERSE)}
    return steps.trained(recipe, str(_REVERSE), "none", corpora, training).ctranslate2


def _write(data: Path, corpus: str, pairs: Iterable[tuple[str, ...]]) -> None:
    for language, lines in zip(steps.PAIR, zip(*pairs, strict=True), strict=True):
        steps.write_lines(data / f"{corpus}.{language}", lines)
