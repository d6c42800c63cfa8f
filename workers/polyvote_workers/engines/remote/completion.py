"""Read a chat completion. Only an answer that the model finished, and meant, is a translation."""

import re

import msgspec
from msgspec import Struct

from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_workers.engines.remote.problems import EMPTY, bad_answer
from polyvote_workers.engines.remote.service import ReadAnswer

# Models that have no `refusal` field decline in the content, and mostly in English.
_DECLINES = re.compile(
    r"(?:(?:I['’]m |I am )?sorry|I apologi[sz]e)?[,.]? ?(?:but )?"
    r"I(?: can['’]?t| cannot| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:assist|help|translate|comply|provide|fulfil)",
    re.IGNORECASE,
)
_REFUSED = Failure("refused", "the model declined to translate it")


class _ContentBlock(Struct):
    type: str
    text: object = None


class _Message(Struct):
    content: str | list[_ContentBlock] | None = None
    refusal: str | None = None


class _Choice(Struct):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    def tokens_read_and_written(self) -> tuple[int, int]:
        """Some services show reasoning only in the total, and charge for it as output."""
        read = max(self.prompt_tokens or 0, 0)
        rest_of_total = (self.total_tokens or 0) - read if read else 0
        return read, max(self.completion_tokens or 0, rest_of_total, 0)


class _Completion(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None


def read_completion(body: bytes, original: str, is_into_english: bool) -> ReadAnswer[str]:
    try:
        completion = msgspec.json.decode(body, type=_Completion)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        completion = _Completion()
    reported = (completion.usage or _Usage()).tokens_read_and_written()
    if not completion.choices:
        return ReadAnswer(bad_answer("is not a chat completion"), "", *reported)
    choice = completion.choices[0]
    outcome = _outcome(choice, original)
    # Such words are a fair translation where the original says so, or may do in its own language.
    may_say_so = is_into_english or _DECLINES.search(original)
    if isinstance(outcome, str) and not may_say_so and _DECLINES.match(outcome):
        outcome = _REFUSED
    return ReadAnswer(outcome, _content(choice), *reported)


def _content(choice: _Choice) -> str:
    content = (choice.message or _Message()).content or ""
    if isinstance(content, str):
        return content
    blocks = [block.text for block in content if block.type == "text"]
    return "".join(block for block in blocks if isinstance(block, str))


def _outcome(choice: _Choice, original: str) -> Outcome:
    message, reason = choice.message or _Message(), choice.finish_reason
    if message.refusal or reason == "content_filter":
        return _REFUSED
    if reason in ("length", "model_length", "repetition"):
        return Failure("cut_off", f"the answer is incomplete (finish_reason: {reason})")
    if reason not in ("stop", "eos", "eos_token"):
        return bad_answer(f"did not finish (finish_reason: {str(reason)[:40]})")
    text = _content(choice)
    if "think>" in original:
        return text.strip() or EMPTY
    # Without a reasoning parser, a server leaves the model's thoughts in front of the answer.
    answer = text.rpartition("</think>")[2].strip()
    if answer.startswith("<think>"):
        return Failure("cut_off", "the answer ends in the model's reasoning")
    return answer or EMPTY
