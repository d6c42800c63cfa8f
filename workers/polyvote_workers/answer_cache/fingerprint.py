"""Digest all that decides a system's answers, besides the question."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version

import msgspec

from polyvote_schemas.ecosystem import System
from polyvote_schemas.languages import Pair
from polyvote_workers.engines.engine import Engine, ReadsFiles

# Every other key counts, so one that is added later is safe.
_KEYS_THAT_CHANGE_NO_ANSWER = {
    *("pairs", "cost", "price", "budget_per_day", "domain_text"),
    *("device_index", "threads", "batch_tokens", "batch_texts"),
    *("api_key_env", "concurrency", "timeout_seconds", "retries", "requests_per_minute"),
    # What these paths hold is in the engine's `files_state`, wherever the project has moved.
    *("source", "output", "confidences", "factory"),
}


def fingerprints(
    name: str, system: System, engine: Engine, terms: Mapping[Pair, Mapping[str, object]] | None
) -> dict[Pair, bytes]:
    """One for each pair. `terms` are those of the glossaries, or None without protection."""
    settings = {
        key: value
        for key, value in msgspec.to_builtins(system).items()
        if key not in _KEYS_THAT_CHANGE_NO_ANSWER
    }
    files = engine.files_state() if isinstance(engine, ReadsFiles) else None
    # A release may prompt, split or protect in another way.
    common = [version("polyvote"), name, settings, files]
    return {
        pair: digest([common, None if terms is None else terms.get(pair, {})])
        for pair in system.language_pairs()
    }


def digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.json.encode(value), digest_size=16).digest()
