"""Plan a text's translation so that it comes from the cache if it can, and else goes into it."""

from collections.abc import Callable

from polyvote_schemas.messages import Failure
from polyvote_workers.answer_cache.cache import AnswerCache
from polyvote_workers.answer_cache.question import Question
from polyvote_workers.engines.drafts import Draft, Reply
from polyvote_workers.engines.staged import InputPlan


def cached_plan(
    plan: InputPlan[Reply],
    question: Question,
    cache: AnswerCache,
    is_usable: Callable[[Draft], bool],
) -> InputPlan[Reply]:
    """Follow the engine's plan, with the question's examples, and cache what comes of it.

    A draft that made do while the system was in trouble is not its answer, and is not cached.
    """
    had_trouble = False
    try:
        wants = next(plan)
        while True:
            if question.examples:
                wants = [each._replace(examples=question.examples) for each in wants]
            outputs = yield wants
            had_trouble |= any(isinstance(each, Failure) and each.retryable for each in outputs)
            wants = plan.send(outputs)
    except StopIteration as finished:
        reply: Reply = finished.value
    if isinstance(reply, Draft) and not had_trouble and is_usable(reply):
        cache.add(question, reply)
    return reply
