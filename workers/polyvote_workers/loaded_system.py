"""A loaded system that always answers: each job gets a translation, or the reason for none."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence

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
from polyvote_schemas.work import Answer, Job
from polyvote_text.checks.plain_faults import plain_faults
from polyvote_text.words import words_of
from polyvote_workers import metrics
from polyvote_workers.engines.drafts import Draft, Reply
from polyvote_workers.engines.engine import Engine
from polyvote_workers.engines.python import PythonEngine
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.html_jobs import translate_html
from polyvote_workers.recent_replies import Question, RecentReplies

_log = logging.getLogger(__name__)
_NO_GLOSSARIES = Protection({})


def load_system(
    name: str, system: System, protection: Protection = _NO_GLOSSARIES
) -> "LoadedSystem":
    pairs = system.language_pairs()
    if isinstance(system, RecordedSystem) or not protection.is_on:
        return LoadedSystem(name, _named_engine(name, system), pairs, protection.is_on)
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
    """An engine with its metrics. If `is_checked`, its answers have warnings of plain faults."""

    def __init__(
        self, name: str, engine: Engine, pairs: Sequence[Pair], is_checked: bool = True
    ) -> None:
        self.name = name
        self.device = engine.device
        self._engine = engine
        self._pairs = pairs
        self._is_checked = is_checked
        self._recent = RecentReplies()
        self._errors = metrics.ERRORS.labels(name)
        self._seconds = metrics.DECODE_SECONDS.labels(name)
        self._batch_texts = metrics.BATCH_TEXTS.labels(name)
        self._source_tokens = metrics.TOKENS.labels(name, "source")
        self._target_tokens = metrics.TOKENS.labels(name, "target")
        metrics.DEVICE.labels(name, engine.device).set(1)

    def answer(self, jobs: Sequence[Job]) -> list[Answer]:
        """One answer for each job, in order. A text that comes twice is decoded once."""
        started = time.monotonic()
        questions = [Question(job.pair, job.format, job.text) for job in jobs]
        known = [
            self._recent.get(question) if job.is_feedback else None
            for job, question in zip(jobs, questions, strict=True)
        ]
        decoded = self._decode(
            question for question, draft in zip(questions, known, strict=True) if draft is None
        )
        answers = []
        paid_for: set[Question] = set()
        for job, question, draft in zip(jobs, questions, known, strict=True):
            is_reused = job.is_feedback and (draft is not None or question in paid_for)
            paid_for.add(question)
            answers.append(self._answer(job, draft or decoded[question], is_reused))
        self._seconds.observe(time.monotonic() - started)
        self._batch_texts.observe(len(jobs))
        self._errors.inc(sum(isinstance(answer.outcome, Failure) for answer in answers))
        return answers

    def _decode(self, questions: Iterable[Question]) -> dict[Question, Reply]:
        texts_by_form: defaultdict[tuple[Pair, str], list[str]] = defaultdict(list)
        for question in dict.fromkeys(questions):
            texts_by_form[question.pair, question.format].append(question.text)
        decoded: dict[Question, Reply] = {}
        for (pair, format), texts in texts_by_form.items():
            if format == "html" and not isinstance(self._engine, RecordedEngine):
                replies = translate_html(texts, pair, self._translate)
            else:
                replies = self._translate(texts, pair)
            for text, reply in zip(texts, map(_bounded, replies), strict=True):
                question = Question(pair, format, text)
                decoded[question] = reply
                if isinstance(reply, Draft):
                    self._recent.add(question, reply)
        return decoded

    def _answer(self, job: Job, reply: Reply, is_reused: bool) -> Answer:
        if isinstance(reply, Failure):
            return Answer(job.offset, reply)
        return Answer(
            job.offset,
            reply.text,
            repaired=reply.repaired,
            warnings=_warnings(job, reply) if self._is_checked else (),
            confidence=None if reply.confidence is None else round(reply.confidence, 4),
            reused=is_reused,
        )

    def _translate(self, texts: list[str], pair: Pair) -> list[Reply]:
        """Halve a batch that raises, so that one poisonous text fails alone."""
        if pair not in self._pairs:
            message = f"this worker's ecosystem gives {self.name} no {pair}"
            return [Failure("unsupported_pair", message, retryable=True)] * len(texts)
        try:
            decoded = self._engine.translate(texts, pair)
        except Exception as error:
            if len(texts) > 1:
                half = len(texts) // 2
                return self._translate(texts[:half], pair) + self._translate(texts[half:], pair)
            # The exception's own words may quote the text, so they stay out of the log.
            _log.warning("%s raised %s", self.name, type(error).__name__)
            message = f"{type(error).__name__}: {error}"
            return [Failure("engine_error", message, retryable=True)]
        self._source_tokens.inc(decoded.source_tokens)
        self._target_tokens.inc(decoded.target_tokens)
        return decoded.replies


def _warnings(job: Job, draft: Draft) -> tuple[str, ...]:
    source, translation = words_of(job.text, job.format), words_of(draft.text, job.format)
    faults = plain_faults(source, translation, job.pair)
    return (*faults, "forced_term") if draft.has_forced_term else faults


def _bounded(reply: Reply) -> Reply:
    if isinstance(reply, Failure):
        message = reply.message[: limits.ERROR_MESSAGE_LENGTH]
        return Failure(reply.code[: limits.TOKEN_LENGTH], message, reply.retryable)
    if len(msgspec.json.encode(reply.text)) > limits.TRANSLATION_BYTES:
        return Failure("too_long", f"the translation is over {limits.TRANSLATION_BYTES} bytes")
    return reply
