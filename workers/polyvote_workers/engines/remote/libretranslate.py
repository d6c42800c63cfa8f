"""The `libretranslate` engine: several portions a call, within the limits that the server names."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial

import msgspec
from msgspec import Struct

from polyvote_schemas.ecosystem import LibreTranslateSystem
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_schemas.work import Outcome
from polyvote_workers.engines.drafts import reply_of
from polyvote_workers.engines.engine import Decoded
from polyvote_workers.engines.remote.portions import in_portions
from polyvote_workers.engines.remote.problems import bad_answer
from polyvote_workers.engines.remote.service import CallGroup, RemoteService

# The same words serve for the length of a list and for that of a text.
_OVER_LIMIT = re.compile(r"request \((\d{1,9})\) exceeds text limit \((\d{1,9})\)")
_FEWEST_CHARACTERS = 20


class _ResponseBody(Struct, rename="camel"):
    translated_text: str | list[str]


class LibreTranslateEngine:
    device = "remote"

    def __init__(self, system: LibreTranslateSystem) -> None:
        self._service = RemoteService(system, "/translate")
        self._concurrency = system.concurrency
        # The server counts each text of a list as a request.
        self._most_texts = min(system.batch_texts, system.requests_per_minute or system.batch_texts)
        self._most_characters = system.max_characters

    def translate(self, texts: Sequence[str], pair: Pair) -> Decoded:
        outcomes = self._service.run(self._translate(CallGroup(self._concurrency), pair, texts))
        return Decoded(list(map(reply_of, outcomes)))

    async def _translate(self, calls: CallGroup, pair: Pair, texts: Sequence[str]) -> list[Outcome]:
        in_calls = partial(self._in_calls, calls, pair)
        return await in_portions(texts, pair, self._most_characters, in_calls)

    async def _in_calls(
        self, calls: CallGroup, pair: Pair, portions: list[str], most: int | None = None
    ) -> list[Outcome]:
        most = most or self._most_texts
        groups = [portions[start : start + most] for start in range(0, len(portions), most)]
        answers = await asyncio.gather(*(self._call(calls, pair, group) for group in groups))
        return [outcome for answer in answers for outcome in answer]

    async def _call(self, calls: CallGroup, pair: Pair, portions: list[str]) -> list[Outcome]:
        payload = {
            "q": portions if len(portions) > 1 else portions[0],
            "source": pair.source,
            "target": pair.target,
            "format": "text",
        }
        if self._service.key:
            payload["api_key"] = self._service.key
        read = partial(_translations, count=len(portions))
        answer = await self._service.post(calls, payload, {}, read, requests=len(portions))
        if not isinstance(answer, Failure):
            return answer
        if self._learn_limit(answer.message, portions):
            return await self._translate(calls, pair, portions)
        is_one_texts_fault = answer.code == "rejected" and "Cannot translate" in answer.message
        if len(portions) > 1 and (is_one_texts_fault or answer.code == "too_long"):
            # One text may fail the whole list, and should fail alone.
            return await self._in_calls(calls, pair, portions, (len(portions) + 1) // 2)
        return [answer] * len(portions)

    def _learn_limit(self, message: str, portions: list[str]) -> bool:
        """Return True if these portions would now be sent in another way."""
        found = _OVER_LIMIT.search(message)
        size, limit = map(int, found.groups()) if found else (0, 0)
        if size == len(portions) > limit > 0:
            self._most_texts = min(self._most_texts, limit)
            return True
        if max(map(len, portions)) > limit >= _FEWEST_CHARACTERS:
            self._most_characters = min(self._most_characters, limit)
            return True
        return False


def _translations(body: bytes, count: int) -> list[Outcome] | Failure:
    try:
        answer = msgspec.json.decode(body, type=_ResponseBody).translated_text
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return bad_answer("has no translatedText")
    texts = [answer] if isinstance(answer, str) else answer
    if len(texts) != count:
        return bad_answer(f"has {len(texts)} translations for {count} texts")
    return list(texts)
