"""A loaded system that always answers: each job gets a translation, or the reason for none.

A judge is loaded and served in the same way, and answers with scores.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from polyvote_base.threads import in_background
from polyvote_schemas import limits
from polyvote_schemas.brief import Brief, Term
from polyvote_schemas.ecosystem import (
    CTranslate2System,
    Judge,
    MaskableSystem,
    MemorySettings,
    Protection,
    RecordedSystem,
    System,
)
from polyvote_schemas.languages import Pair, closest_pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Answer, Job, digest_of
from polyvote_text.checks.plain_faults import load_tables, plain_faults
from polyvote_text.glossary import NO_TERMS, Glossary
from polyvote_text.language_detection import is_already_translated
from polyvote_text.markup.unit import Unit
from polyvote_text.register.reading import register_of
from polyvote_text.source import Source
from polyvote_workers import metrics
from polyvote_workers.answer_cache import AnswerCache, RecentAnswers, fingerprints, open_store
from polyvote_workers.engines.batches import Batches, engine_error
from polyvote_workers.engines.drafts import Draft, Reply
from polyvote_workers.engines.engine import Engine, InputPlan, PlanTranslation
from polyvote_workers.engines.loading import load_engine
from polyvote_workers.engines.plans import all_of
from polyvote_workers.judges.judge import JudgeEngine
from polyvote_workers.judges.loading import load_judge_engine
from polyvote_workers.protection.glossary_file import load_glossaries
from polyvote_workers.questions import IsUsable, Question, plan_html, plan_paragraph
from polyvote_workers.usage.meter import Exchange, Meter, open_meter

if TYPE_CHECKING:
    from polyvote_workers.masking import Masker

_NO_GLOSSARIES = Protection({})

_KEPT_FOR_VOTES = Failure(
    "over_budget", "a judge scores trials only until half its budget is spent"
)


def load_system(
    name: str,
    system: System | Judge,
    protection: Protection = _NO_GLOSSARIES,
    memory: MemorySettings | None = None,
    exchange: Exchange | None = None,
    *,
    is_cached: bool = True,
) -> "LoadedSystem":
    """The engine comes last, so that any other mistake shows before a model is downloaded."""
    pairs = system.language_pairs()
    store = open_store(memory) if is_cached else None
    meter = open_meter(name, system, memory, exchange)
    is_protected = protection.is_on and not isinstance(system, RecordedSystem)
    glossaries = load_glossaries(protection.glossaries, pairs) if is_protected else {}
    masker = _masker_for(system)
    if isinstance(system, Judge):
        judge = load_judge_engine(name, system, meter)
        digests = fingerprints(name, system, judge, None)
        cache = AnswerCache(name, store, digests) if store else None
        return LoadedJudge(name, judge, pairs, cache, meter, digests, glossaries, masker)
    protected: PlanTranslation | None
    if not is_protected:
        engine = load_engine(name, system, meter)
        protected = terms = None
    else:
        # Imported late, since its patterns are slow to compile.
        from polyvote_workers.protection.attempts import Protector

        engine = _load_with_tables(name, system, meter)
        protected = Protector(engine, glossaries).plan
        terms = {pair: glossary.terms for pair, glossary in glossaries.items()}
    if masker:
        protected = masker.around(engine, protected)
    digests = fingerprints(name, system, engine, terms)
    # A text's key has the terms that occur in it, so it outlasts a change to the others.
    without_terms = fingerprints(name, system, engine, {}) if terms else digests
    cache = AnswerCache(name, store, without_terms) if store else None
    return LoadedSystem(
        name,
        engine,
        pairs,
        is_checked=protection.is_on,
        cache=cache,
        meter=meter,
        protected=protected,
        fingerprints=digests,
        glossaries=glossaries,
        takes_examples=system.examples,
    )


def _load_with_tables(name: str, system: System, meter: Meter) -> Engine:
    """Python is idle while a model loads. Later, every model would wait for the checks' tables."""
    if not isinstance(system, CTranslate2System):
        return load_engine(name, system, meter)
    tables = in_background(partial(load_tables, system.language_pairs()))
    engine = load_engine(name, system, meter)
    tables.result()
    return engine


def _masker_for(system: System | Judge) -> "Masker | None":
    if not (isinstance(system, MaskableSystem) and system.is_masked):
        return None
    from polyvote_workers.masking import Masker

    return Masker(system.own_patterns)


class LoadedSystem:
    """An engine with its cache, meter and metrics.

    If `is_checked`, its answers have warnings of plain faults. A `protected` plan takes the place
    of the engine's own.
    """

    def __init__(
        self,
        name: str,
        engine: Engine,
        pairs: Collection[Pair],
        is_checked: bool = True,
        cache: AnswerCache | None = None,
        meter: Meter | None = None,
        protected: PlanTranslation | None = None,
        fingerprints: Mapping[Pair, bytes] | None = None,
        glossaries: Mapping[Pair, Glossary] | None = None,
        takes_examples: bool = True,
    ) -> None:
        self.name = name
        # For a pivot: the systems that decode its inputs, by the pairs of those.
        self.steps: Mapping[Pair, LoadedSystem] = {}
        self.takes_whole_requests = engine.takes_whole_requests
        self._takes_examples = takes_examples
        self.fingerprints = fingerprints or {}
        self.device = engine.device
        self.capacity = engine.capacity
        self._engine = engine
        self._plan_translation = protected or engine.plan
        self._is_protected = is_checked and protected is not None
        self._glossaries = glossaries or {}
        self.pairs = pairs
        self._is_checked = is_checked
        self._cache = cache or RecentAnswers()
        self._meter = meter or Meter(name)
        self._errors = metrics.ERRORS.labels(name)
        self.batches = Batches(name, engine, self._meter)
        metrics.DEVICE.labels(name, engine.device).set(1)
        metrics.OFF_GPU.labels(name)

    def takes_context(self, pair: Pair) -> bool:
        return bool(self._engine.usable_parts(Brief(context="any"), pair).context)

    def takes_terms(self, pair: Pair) -> bool:
        return bool(self._engine.usable_parts(Brief(terms=(Term("any", "any"),)), pair).terms)

    def question_of(self, job: Job) -> Question:
        whole = replace(job.brief, examples=job.examples) if job.examples else job.brief
        if whole.examples and not self._takes_examples:
            whole = replace(whole, examples=())
        brief = self._usable_parts(whole, job.pair)
        return Question(
            job.pair, Source.of(job.text, job.format), job.scope, brief, job.approved_units
        )

    def _usable_parts(self, brief: Brief, pair: Pair) -> Brief:
        """Protection sees to the terms, whether or not the engine can be told them."""
        usable = self._engine.usable_parts(brief, pair)
        return replace(usable, terms=brief.terms) if brief.terms and self._is_protected else usable

    def _with_its_terms(self, question: Question) -> Question:
        """Of the glossary's terms and the request's, only those that occur in the text."""
        glossary, brief = self._glossaries.get(question.pair, NO_TERMS), question.brief
        if not (glossary.terms or brief.terms):
            return question
        terms = glossary.under(brief.terms).found_in(question.source)
        return question._replace(
            brief=self._usable_parts(replace(brief, terms=terms), question.pair)
        )

    def plan(self, job: Job, question: Question) -> InputPlan[Answer]:
        try:
            reply = yield from self._plan_job(job, question)
            return self._answer(job, question.source, _bounded(reply))
        except Exception as error:
            return Answer(job.offset, engine_error(self.name, error))

    def plan_as_a_step(self, job: Job, fits: IsUsable) -> InputPlan[Reply]:
        """For a pivot, which does the checks, and has cut a page into units unless it may not."""
        question = self.question_of(job)
        if job.format == "html":
            return self._plan_job(job, question)
        return self._plan_text(job, question, fits)

    def _plan_job(self, job: Job, question: Question) -> InputPlan[Reply]:
        if question.pair not in self.pairs:
            return self._unsupported(question.pair)
        if self._engine.takes_whole_requests:
            return (yield from self._plan_text(job, question, is_usable))
        if question.source.format == "html":
            return (yield from plan_html(question, partial(self._plan_unit, job)))
        return (yield from plan_paragraph(question, is_usable, partial(self._plan_text, job)))

    def _unsupported(self, pair: Pair) -> Failure:
        message = f"{self.name} does not serve {pair} in this worker's ecosystem file"
        return Failure("unsupported_pair", message, retryable=True)

    def _plan_unit(self, job: Job, question: Question, unit: Unit) -> InputPlan[Reply]:
        def fits_the_unit(draft: Draft) -> bool:
            return unit.refusal_of(draft.text) is None

        # The task has asked only whether the page as a whole needs translating.
        if self._is_checked and is_already_translated(question.source.words, question.pair):
            return Draft(question.source.text, is_reused=True)
        return (yield from plan_paragraph(question, fits_the_unit, partial(self._plan_text, job)))

    def _plan_text(self, job: Job, question: Question, fits: IsUsable) -> InputPlan[Reply]:
        """Take the translation from the cache, or else plan it and put it there."""
        question = self._with_its_terms(question)
        may_reuse = self._cache.serves_requests or job.is_feedback
        known = self._cache.get(question) if may_reuse else None
        if known and self._engine.stands_by(known.text, question.source, question.pair):
            self._meter.count_cache_hits(1, question.pair, question.scope)
            return known._replace(is_reused=True)
        reply, had_trouble = yield from _watched(self._plan_afresh(question))
        # A draft that made do while the system was in trouble is not its answer. Unpublished
        # feedback may be erased while it is decoded, and must leave nothing.
        may_keep = not (had_trouble or job.is_unpublished)
        if may_keep and isinstance(reply, Draft) and is_usable(reply) and fits(reply):
            self._cache.add(question, reply)
        return reply

    def _plan_afresh(self, question: Question) -> InputPlan[Reply]:
        return self._plan_translation(question.source, question.pair, question.brief)

    def shared(self, answer: Answer, jobs: Sequence[Job]) -> list[Answer]:
        """The answer for each of the jobs that asked its question. Only the first paid for it."""
        if isinstance(answer.outcome, Failure):
            self._errors.inc(len(jobs))
            first = replace(answer, offset=jobs[0].offset)
            return [first, *(Answer(job.offset, answer.outcome) for job in jobs[1:])]
        if len(jobs) == 1 and jobs[0].offset == answer.offset:
            return [self._checked_for_register(answer, jobs[0])]
        if len(jobs) > 1:
            self._meter.count_cache_hits(len(jobs) - 1, jobs[0].pair, jobs[0].scope)
        free = replace(answer, reused=True, calls=0, money=0.0)
        return [
            self._checked_for_register(replace(free if index else answer, offset=job.offset), job)
            for index, job in enumerate(jobs)
        ]

    def _checked_for_register(self, answer: Answer, job: Job) -> Answer:
        """Jobs that want different registers share the answer of an engine that takes neither."""
        wanted, text = job.brief.formality, answer.outcome
        if wanted and self._is_checked and text and isinstance(text, str):
            register = register_of(Source.of(job.text, job.format), text, job.pair)
            if register.contradicts(wanted):
                return replace(answer, warnings=(*answer.warnings, "formality"))
        return answer

    def count_repeats(self, repeats: int, pair: Pair, scope: str | None) -> None:
        """Count its answers that earlier winners gave again. Any thread may call this."""
        self._meter.count_cache_hits(repeats, pair, scope)
        self._meter.save()

    def save(self) -> None:
        """Write down the answers and cache hits so far, before anybody is given them."""
        self._cache.save()
        self._meter.save()

    def _answer(self, job: Job, source: Source, reply: Reply) -> Answer:
        if isinstance(reply, Failure):
            return Answer(job.offset, reply)
        return Answer(
            job.offset,
            reply.text,
            repaired=reply.repaired,
            warnings=_warnings(source, reply, job.pair) if self._is_checked else (),
            confidence=None if reply.confidence is None else round(reply.confidence, 4),
            reused=reply.is_reused,
        )


class LoadedJudge(LoadedSystem):
    """A job fails unless each of its translations gets a score. Those that did are cached."""

    def __init__(
        self,
        name: str,
        judge: JudgeEngine,
        pairs: Collection[Pair],
        cache: AnswerCache | None = None,
        meter: Meter | None = None,
        fingerprints: Mapping[Pair, bytes] | None = None,
        glossaries: Mapping[Pair, Glossary] | None = None,
        masker: "Masker | None" = None,
    ) -> None:
        super().__init__(
            name,
            judge,
            pairs,
            cache=cache,
            meter=meter,
            fingerprints=fingerprints,
            glossaries=glossaries,
        )
        self._judge = judge
        self._masker = masker

    def question_of(self, job: Job) -> Question:
        pair = closest_pair(*job.pair, self.pairs) or job.pair
        return super().question_of(job)._replace(pair=pair, translations=job.translations)

    def plan(self, job: Job, question: Question) -> InputPlan[Answer]:
        if question.pair not in self.pairs:
            return Answer(job.offset, self._unsupported(question.pair))
        try:
            if job.is_trial and self._meter.has_spent_half():
                return Answer(job.offset, _KEPT_FOR_VOTES)
            judged = yield from all_of(
                self._plan_text(job, question._replace(translations=(candidate,)), is_usable)
                for candidate in question.translations
            )
        except Exception as error:
            return Answer(job.offset, engine_error(self.name, error))
        if isinstance(judged, Failure):
            return Answer(job.offset, _shortened(judged))
        return Answer(
            job.offset,
            "",
            reused=all(each.is_reused for each in judged),
            scores=tuple(each.confidence for each in judged if each.confidence is not None),
            digest=digest_of(job.translations),
        )

    def _plan_afresh(self, question: Question) -> InputPlan[Reply]:
        if self._masker:
            return self._masker.plan_score(self._judge.plan_score, question)
        return self._judge.plan_score(question)


def _watched(plan: InputPlan[Reply]) -> InputPlan[tuple[Reply, bool]]:
    """The plan's reply, and whether the system was in trouble on any of its inputs."""
    had_trouble = False
    try:
        outputs = yield next(plan)
        while True:
            had_trouble |= any(isinstance(each, Failure) and each.retryable for each in outputs)
            outputs = yield plan.send(outputs)
    except StopIteration as finished:
        return finished.value, had_trouble


def _warnings(source: Source, draft: Draft, pair: Pair) -> tuple[str, ...]:
    faults = plain_faults(source, draft.text, pair)
    return (*faults, "forced_term") if draft.has_forced_term else faults


def is_usable(draft: Draft) -> bool:
    return bool(draft.text.strip()) and isinstance(_bounded(draft), Draft)


def _bounded(reply: Reply) -> Reply:
    if isinstance(reply, Failure):
        return _shortened(reply)
    if len(msgspec.json.encode(reply.text)) > limits.TRANSLATION_BYTES:
        return Failure("too_long", f"the translation is over {limits.TRANSLATION_BYTES} bytes")
    return reply


def _shortened(failure: Failure) -> Failure:
    message = failure.message[: limits.ERROR_MESSAGE_LENGTH]
    return Failure(failure.code[: limits.TOKEN_LENGTH], message, failure.retryable)
