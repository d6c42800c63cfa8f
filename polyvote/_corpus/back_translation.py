"""Turn monolingual text into pairs (Sennrich et al., 2016)."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, tee
from pathlib import Path
from typing import Any, NamedTuple

from polyvote._corpus.pairs import one_line
from polyvote._runners.embedded import Translator
from polyvote._runners.runner import Runner
from polyvote_schemas.ecosystem_file import load_ecosystem
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair, closest_pair
from polyvote_schemas.work import Job
from polyvote_workers.loaded_system import LoadedSystem, load_system

# Large enough to batch well, and little to lose in a crash.
_BATCH = 128


class Attempt(NamedTuple):
    original: str
    translation: str  # empty if it failed
    system: str
    error: str = "the translation is empty"


Translate = Callable[[Iterable[str]], Iterator[Attempt]]


def back_translator(
    path: Path, overrides: dict[str, Any], system: str | None, wanted: Pair
) -> tuple[list[str], Translate]:
    """The systems that may answer, and what asks them: the one named, or all by vote."""
    ecosystem = load_ecosystem(path, **overrides)
    if system is None:
        offered = ecosystem.systems_by_pair()
    elif system in ecosystem.systems:
        offered = {pair: [system] for pair in ecosystem.systems[system].language_pairs()}
    else:
        raise UsageError(f"--system: {path} has no {system!r}, only {', '.join(ecosystem.systems)}")
    if (pair := closest_pair(*wanted, offered)) is None:
        raise UsageError(
            f"--from, --to: {system or path} translates {', '.join(map(str, offered))}, "
            f"not {wanted}; --from is the language of the text that you have"
        )
    if system is None:
        return offered[pair], partial(_by_vote, Translator(path, **overrides), pair)
    decoder = load_system(system, ecosystem.systems[system])
    return [system], partial(_by_system, decoder, pair)


def _by_system(decoder: LoadedSystem, pair: Pair, texts: Iterable[str]) -> Iterator[Attempt]:
    unread = iter(texts)
    while batch := list(islice(unread, _BATCH)):
        jobs = [Job(offset=offset, pair=pair, text=text) for offset, text in enumerate(batch)]
        for text, answer in zip(batch, decoder.answer(jobs), strict=True):
            if isinstance(answer.outcome, str):
                yield Attempt(text, one_line(answer.outcome), decoder.name)
            else:
                yield Attempt(text, "", decoder.name, answer.outcome.message)


def _by_vote(runner: Runner, pair: Pair, texts: Iterable[str]) -> Iterator[Attempt]:
    sent, originals = tee(texts)
    results = runner.stream(sent, source=pair.source, target=pair.target)
    for result, text in zip(results, originals, strict=True):
        attempt = Attempt(text, one_line(result.text or ""), result.system or "")
        yield attempt._replace(error=result.error.message) if result.error else attempt
