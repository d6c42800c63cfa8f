"""A loaded system that always answers: each job gets a translation, or the reason for none."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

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
from polyvote_text.checks.plain_faults import PLAIN_FAULTS, plain_faults
from polyvote_text.language_detection import is_already_translated
from polyvote_text.markup.numbered_tags import without_tags
from polyvote_text.words import words_side_by_side
from polyvote_workers import metrics
from polyvote_workers.engines.drafts import Draft, Reply
from polyvote_workers.engines.engine import Engine
from polyvote_workers.engines.python import PythonEngine
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.engines.staged import Input, InputPlan, WholeTexts, all_at_once, staged
from polyvote_workers.html_jobs import plan_html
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

        return WholeTexts(OpenAIEngine(system), system.concurrency)
    if isinstance(system, LibreTranslateSystem):
        from polyvote_workers.engines.remote.libretranslate import LibreTranslateEngine

        return WholeTexts(LibreTranslateEngine(system), system.concurrency)
    from polyvote_workers.engines.ctranslate2 import CTranslate2Engine

    return CTranslate2Engine(system)


class LoadedSystem:
    """An engine with its metrics. If `is_checked`, its answers have warnings of plain faults."""

    def __init__(
        self, name: str, engine: Engine, pairs: Sequence[Pair], is_checked: bool = True
    ) -> None:
        self.name = name
        self.device = engine.device
        self._engine = staged(engine)
        self.capacity = self._engine.capacity
        # A recording holds whole pages.
        self._takes_html = isinstance(engine, RecordedEngine)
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
        """One answer for each job, in order, from this thread and with no scheduler."""
        started = time.monotonic()
        jobs_by_question: dict[Question, list[Job]] = {}
        for job in jobs:
            jobs_by_question.setdefault(Question.of(job), []).append(job)
        plans = [self.plan(same[0]) for same in jobs_by_question.values()]
        planned = all_at_once(plans, self.decode)
        answers = {
            question: iter(self.shared(answer, same))
            for (question, same), answer in zip(jobs_by_question.items(), planned, strict=True)
        }
        self.count_batch(len(jobs), time.monotonic() - started)
        return [next(answers[Question.of(job)]) for job in jobs]

    def plan(self, job: Job) -> InputPlan[Answer]:
        question = Question.of(job)
        try:
            if job.is_feedback and (known := self._recent.get(question)):
                return self._answer(job, known, is_reused=True)
            reply = _bounded((yield from self._plan_question(question)))
            if isinstance(reply, Draft):
                self._recent.add(question, reply)
            return self._answer(job, reply, is_reused=False)
        except Exception as error:
            return Answer(job.offset, self._failure(error))

    def _plan_question(self, question: Question) -> InputPlan[Reply]:
        pair, format, text = question
        if pair not in self._pairs:
            message = f"this worker's ecosystem gives {self.name} no {pair}"
            return Failure("unsupported_pair", message, retryable=True)
        if format == "html" and not self._takes_html:
            return (yield from plan_html(text, pair, self._plan_unit))
        return (yield from self._engine.plan(text, pair))

    def _plan_unit(self, text: str, pair: Pair) -> InputPlan[Reply]:
        """The task has asked only whether the page as a whole needs translating."""
        if self._is_checked and is_already_translated(without_tags(text), pair):
            return Draft(text)
        return (yield from self._engine.plan(text, pair))

    def decode(self, inputs: list[Input]) -> list[Any]:
        """Halve a batch that raises, so that one poisonous text fails alone."""
        try:
            outputs = self._engine.decode(inputs)
        except Exception as error:
            if len(inputs) == 1:
                return [self._failure(error)]
            half = len(inputs) // 2
            return self.decode(inputs[:half]) + self.decode(inputs[half:])
        self._source_tokens.inc(outputs.source_tokens)
        self._target_tokens.inc(outputs.target_tokens)
        return outputs.each

    def shared(self, answer: Answer, jobs: Sequence[Job]) -> list[Answer]:
        """The answer for each of the jobs that asked its question. Only the first paid for it."""
        if isinstance(answer.outcome, Failure):
            self._errors.inc(len(jobs))
            return [Answer(job.offset, answer.outcome) for job in jobs]
        return [
            replace(
                answer, offset=job.offset, reused=job.is_feedback and (index > 0 or answer.reused)
            )
            for index, job in enumerate(jobs)
        ]

    def count_batch(self, jobs_answered: int, seconds: float) -> None:
        self._seconds.observe(seconds)
        self._batch_texts.observe(jobs_answered)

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

    def _failure(self, error: Exception) -> Failure:
        # The exception's own words may quote the text, so they stay out of the log.
        _log.warning("%s raised %s", self.name, type(error).__name__)
        message = f"{type(error).__name__}: {error}"[: limits.ERROR_MESSAGE_LENGTH]
        return Failure("engine_error", message, retryable=True)


def _warnings(job: Job, draft: Draft) -> tuple[str, ...]:
    found = {
        fault
        for source, translation in words_side_by_side(job.text, draft.text, job.format)
        for fault in plain_faults(source, translation, job.pair)
    }
    faults = tuple(fault for fault in PLAIN_FAULTS if fault in found)
    return (*faults, "forced_term") if draft.has_forced_term else faults


def _bounded(reply: Reply) -> Reply:
    if isinstance(reply, Failure):
        message = reply.message[: limits.ERROR_MESSAGE_LENGTH]
        return Failure(reply.code[: limits.TOKEN_LENGTH], message, reply.retryable)
    if len(msgspec.json.encode(reply.text)) > limits.TRANSLATION_BYTES:
        return Failure("too_long", f"the translation is over {limits.TRANSLATION_BYTES} bytes")
    return reply
