import asyncio
import itertools

import pytest

from polyvote import Translator, UsageError
from tests.support.gated import gated_translator, lines

PAIR = {"source": "en", "target": "de"}


async def slowly(items):
    for item in items:
        await asyncio.sleep(0)
        yield item


def test_each_method_gives_what_its_blocking_counterpart_gives(recordings):
    texts, requests = recordings.sources[:40], recordings.interleaved(30, tasks=3)

    async def converse():
        async with Translator(recordings.path) as translator:
            results = [await translator.atranslate(texts[0], **PAIR)]
            await translator.afeedback(texts[0], "Eine Übersetzung", **PAIR)
            results += [result async for result in translator.astream(texts, **PAIR)]
            results += [result async for result in translator.astream(slowly(texts), **PAIR)]
            return results + [result async for result in translator.asubmit(requests)]

    blocking = Translator(recordings.path)
    expected = [blocking.translate(texts[0], **PAIR)]
    blocking.feedback(texts[0], "Eine Übersetzung", **PAIR)
    expected += [*blocking.stream(texts * 2, **PAIR), *blocking.submit(requests)]
    assert asyncio.run(converse()) == expected


def test_a_result_does_not_wait_for_the_next_text(tmp_path):
    translator, _ = gated_translator(tmp_path)

    async def converse():
        replies = asyncio.Queue()

        async def texts():
            yield "a"
            yield await replies.get() + "b"

        async for result in translator.astream(texts(), **PAIR):
            replies.put_nowait(result.text)
        return replies.get_nowait()

    assert asyncio.run(converse()) == "AB"


@pytest.mark.parametrize("form", [iter, slowly])
@pytest.mark.parametrize(("last", "error"), [(None, UsageError), ("raise", ZeroDivisionError)])
def test_an_error_comes_after_the_results_before_it(tmp_path, form, last, error):
    translator, _ = gated_translator(tmp_path)
    texts = (1 / 0 if text == "raise" else text for text in ["a", "b", last, "c"])

    async def read():
        stream = translator.astream(form(texts), **PAIR)
        assert [(await anext(stream)).text for _ in range(2)] == ["A", "B"]
        with pytest.raises(error):
            await anext(stream)

    asyncio.run(read())


@pytest.mark.parametrize("form", [iter, slowly])
def test_an_input_longer_than_the_read_ahead_streams(tmp_path, monkeypatch, form):
    monkeypatch.setattr("polyvote._runners.call.READ_AHEAD", 4)
    translator, _ = gated_translator(tmp_path)

    async def read():
        stream = translator.astream(form(map(str, itertools.count())), **PAIR)
        return [(await anext(stream)).sequence for _ in range(30)]

    assert asyncio.run(read()) == list(range(30))


def test_cancelling_stops_what_has_not_started(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_translate.clear()

    async def cancel_and_go_on():
        reading = asyncio.ensure_future(anext(translator.astream(lines(100), **PAIR)))
        await asyncio.to_thread(gate.wait_for_a_batch)
        reading.cancel()
        # Its result can only follow those of the cancelled requests.
        await translator.atranslate("", **PAIR)
        gate.may_translate.set()
        return await translator.atranslate("next", **PAIR)

    assert asyncio.run(cancel_and_go_on()).text == "NEXT"
    assert len(gate.batches) == 2
    assert len(gate.texts) < 10


def test_loading_neither_blocks_the_loop_nor_resists_cancelling(tmp_path):
    translator, [gate] = gated_translator(tmp_path)
    gate.may_load.clear()

    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(translator.atranslate("a", **PAIR), 0.01)

    asyncio.run(give_up())
    gate.may_load.set()
    assert translator.translate("b", **PAIR).text == "B"
