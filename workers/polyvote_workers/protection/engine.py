"""An engine around another, whose translations are whole, marked as repaired, or failures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from polyvote_schemas.errors import EcosystemError, UsageError
from polyvote_schemas.languages import Pair, closest_pair
from polyvote_text.languages import Language
from polyvote_workers.engines.drafts import Reply
from polyvote_workers.engines.engine import Decoded, Engine, Speller
from polyvote_workers.protection.attempts import Attempts
from polyvote_workers.protection.glossary import Glossary
from polyvote_workers.protection.glossary_file import read_glossary
from polyvote_workers.protection.plans import together


def load_glossaries(paths: Mapping[str, str], pairs: Sequence[Pair]) -> dict[Pair, Glossary]:
    """For each pair, the closest of the ecosystem's glossaries, if there is one."""
    glossaries = {}
    for pair in pairs:
        if listed := closest_pair(*pair, set(map(Pair.parse, paths))):
            try:
                glossaries[pair] = Glossary(read_glossary(Path(paths[str(listed)]), listed))
            except UsageError as error:
                raise EcosystemError(f'glossaries."{listed}": {error}') from error
    return glossaries


class ProtectedEngine:
    def __init__(self, engine: Engine, glossaries: Mapping[Pair, Glossary]) -> None:
        self.device = engine.device
        self._engine = engine
        self._glossaries = glossaries
        self._unspellable = engine.unspellable if isinstance(engine, Speller) else None

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded:
        languages = Pair(*(Language.of(tag).code for tag in pair))
        attempts = Attempts(languages, self._glossaries.get(pair, Glossary({})), self._unspellable)
        plan = together(map(attempts.translate, texts))
        known: dict[str, Reply] = {}
        source_tokens = target_tokens = 0
        replies: list[Reply] | None = None
        while True:
            try:
                wanted = plan.send(replies) if replies else next(plan)
            except StopIteration as finished:
                return Decoded(finished.value, source_tokens, target_tokens)
            if new := [text for text in dict.fromkeys(wanted) if text not in known]:
                decoded = self._engine.translate(new, pair)
                known.update(zip(new, decoded.replies, strict=True))
                source_tokens += decoded.source_tokens
                target_tokens += decoded.target_tokens
            replies = [known[text] for text in wanted]
