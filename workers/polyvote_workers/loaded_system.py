"""A loaded system that always answers: each job gets a translation, or the reason for none."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence

import msgspec

from polyvote_schemas import limits
from polyvote_schemas.ecosystem import (
    LibreTranslateSystem,
    OpenAISystem,
    Protection,
    PythonSystem,
    RecordedSystem,
    System,
)
from polyvote_schemas.errors import EcosystemError
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Answer, Job, Outcome
from polyvote_workers import metrics
from polyvote_workers.engines.engine import Engine, Marked
from polyvote_workers.engines.python import PythonEngine
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.html_jobs import translate_html

_log = logging.getLogger(__name__)
_NO_GLOSSARIES = Protection({})


def load_system(
    name: str, system: System, protection: Protection = _NO_GLOSSARIES
) -> "LoadedSystem":
    pairs = system.language_pairs()
    if isinstance(system, RecordedSystem) or not protection.is_on:
        return LoadedSystem(name, _named_engine(name, system), pairs)
    # Imported late, since its patterns are slow to compile.
    from polyvote_workers.protection.engine import ProtectedEngine, load_glossaries

    # First, so that a mistake in one shows before a model is downloaded.
    glossaries = load_glossaries(protection.glossaries, pairs)
    return LoadedSystem(name, ProtectedEngine(_named_engine(name, system), glossaries), pairs)


def _named_engine(name: str, system: System) -> Engine:
    try:
        return _load_engine(system)
    except EcosystemError as error:
        raise EcosystemError(f"systems.{name}.{error}") from error


def _load_engine(system: System) -> Engine:
    if isinstance(system, RecordedSystem):
        return RecordedEngine(system)
    if isinstance(system, PythonSystem):
        return PythonEngine(system)
    # The rest are imported late, since their libraries are slow to load.
    if isinstance(system, OpenAISystem):
        from polyvote_workers.engines.remote.openai import OpenAIEngine

        return OpenAIEngine(system)
    if isinstance(system, LibreTranslateSystem):
        from polyvote_workers.engines.remote.libretranslate import LibreTranslateEngine

        return LibreTranslateEngine(system)
    from polyvote_workers.engines.ctranslate2 import CTranslate2Engine

    return CTranslate2Engine(system)


class LoadedSystem:
    def __init__(self, name: str, engine: Engine, pairs: Sequence[Pair]) -> None:
        self.name = name
        self.device = engine.device
        self._engine = engine
        self._pairs = pairs
        self._errors = metrics.ERRORS.labels(name)
        self._seconds = metrics.DECODE_SECONDS.labels(name)
        self._batch_texts = metrics.BATCH_TEXTS.labels(name)
        self._source_tokens = metrics.TOKENS.labels(name, "source")
        self._target_tokens = metrics.TOKENS.labels(name, "target")
        metrics.DEVICE.labels(name, engine.device).set(1)

    def answer(self, jobs: Sequence[Job]) -> list[Answer]:
        """One answer for each job, in order. A text that comes twice is decoded once."""
        started = time.monotonic()
        texts_by_form: defaultdict[tuple[Pair, str], list[str]] = defaultdict(list)
        for job in jobs:
            texts_by_form[job.pair, job.format].append(job.text)
        found = {
            (pair, format): self._translate_each_once(texts, pair, format)
            for (pair, format), texts in texts_by_form.items()
        }
        answers = []
        for job in jobs:
            outcome, repaired = found[job.pair, job.format][job.text]
            answers.append(Answer(job.offset, self._bounded(outcome), repaired))
        self._seconds.observe(time.monotonic() - started)
        self._batch_texts.observe(len(jobs))
        self._errors.inc(sum(isinstance(answer.outcome, Failure) for answer in answers))
        return answers

    def _translate_each_once(self, texts: list[str], pair: Pair, format: str) -> dict[str, Marked]:
        distinct = list(dict.fromkeys(texts))
        if format == "html" and not isinstance(self._engine, RecordedEngine):
            marked = translate_html(distinct, pair, self._translate)
        else:
            marked = self._translate(distinct, pair)
        return dict(zip(distinct, marked, strict=True))

    def _translate(self, texts: list[str], pair: Pair) -> list[Marked]:
        """Halve a batch that raises, so that one poisonous text fails alone."""
        if pair not in self._pairs:
            message = f"this worker's ecosystem gives {self.name} no {pair}"
            return [Marked(Failure("unsupported_pair", message, retryable=True))] * len(texts)
        try:
            decoded = self._engine.translate(texts, pair)
        except Exception as error:
            if len(texts) > 1:
                half = len(texts) // 2
                return self._translate(texts[:half], pair) + self._translate(texts[half:], pair)
            # The exception's own words may quote the text, so they stay out of the log.
            _log.warning("%s raised %s", self.name, type(error).__name__)
            message = f"{type(error).__name__}: {error}"
            return [Marked(Failure("engine_error", message, retryable=True))]
        self._source_tokens.inc(decoded.source_tokens)
        self._target_tokens.inc(decoded.target_tokens)
        return [
            Marked(outcome, place in decoded.repaired)
            for place, outcome in enumerate(decoded.outcomes)
        ]

    @staticmethod
    def _bounded(outcome: Outcome) -> Outcome:
        if isinstance(outcome, Failure):
            message = outcome.message[: limits.ERROR_MESSAGE_LENGTH]
            return Failure(outcome.code[: limits.TOKEN_LENGTH], message, outcome.retryable)
        if len(msgspec.json.encode(outcome)) > limits.TRANSLATION_BYTES:
            return Failure("too_long", f"the translation is over {limits.TRANSLATION_BYTES} bytes")
        return outcome
