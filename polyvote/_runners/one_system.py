"""Put many texts to one system, outside any vote."""

from collections.abc import Sequence

from polyvote._output.progress import progress
from polyvote_schemas.ecosystem import Ecosystem
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair, closest_pair
from polyvote_schemas.work import Job, Outcome
from polyvote_workers.loaded_system import load_system

_TEXTS_PER_BATCH = 256


def served_pair(ecosystem: Ecosystem, source: str | None, target: str | None) -> Pair:
    """The ecosystem's pair for these languages. Either may be left out if that leaves one."""
    offered = ecosystem.systems_by_pair()
    found = {closest_pair(source or p.source, target or p.target, offered) for p in offered}
    pairs = [pair for pair in found if pair]
    if len(pairs) == 1:
        return pairs[0]
    listed = ", ".join(map(str, offered))
    if pairs:
        raise UsageError(f"--from and --to must pick one of the ecosystem's pairs: {listed}")
    raise UsageError(f"no system serves {source or '*'}:{target or '*'}; the pairs are {listed}")


def decode_all(ecosystem: Ecosystem, name: str, pair: Pair, texts: Sequence[str]) -> list[Outcome]:
    """A blank text is its own translation, as it is when served."""
    decoder = load_system(name, ecosystem.systems[name], ecosystem.protection)
    jobs = [Job(line, pair, text) for line, text in enumerate(texts) if text.strip()]
    outcomes: list[Outcome] = list(texts)
    with progress(name, len(jobs), is_logged=False) as advance:
        for start in range(0, len(jobs), _TEXTS_PER_BATCH):
            for answer in decoder.answer(jobs[start : start + _TEXTS_PER_BATCH]):
                outcomes[answer.offset] = answer.outcome
                advance(1)
    return outcomes
