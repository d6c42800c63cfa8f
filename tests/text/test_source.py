import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_text.checks.plain_faults import plain_faults
from polyvote_text.markup.errors import PastLimitError
from polyvote_text.source import Source, once, words_of

PAGE = '<html lang="en"><p title="A hint">Open the <b>door</b>.</p></html>'


def test_a_text_is_one_object_for_as_long_as_somebody_holds_it():
    source = Source.of("Open the door.")
    assert Source.of("Open the door.") is source
    assert Source.of("Open the door.", "html") is not source
    assert plain_faults(source, "Open the door.", Pair("en", "de")) == ("untranslated",)
    remembered = weakref.ref(source)
    del source
    assert remembered() is None


def test_what_comes_of_a_text_lasts_as_long_as_it_does():
    page = Source.of(PAGE, "html")
    unit = weakref.ref(page.units[-1])
    assert unit() is Source.of("Open the <g1>door</g1>.")
    del page
    assert unit() is None


def test_threads_that_ask_at_once_work_a_fact_out_once():
    threads, arrived, calls = 4, threading.Semaphore(0), []

    @once
    def fact(source):
        calls.append(source.text)
        for _ in range(threads):
            assert arrived.acquire(timeout=60)
        return object()

    def ask(source):
        arrived.release()
        return fact(source)

    with ThreadPoolExecutor(threads) as pool:
        assert len(set(pool.map(ask, [Source("one")] * threads))) == 1
    assert calls == ["one"]


def test_two_texts_may_ask_about_each_other_at_once():
    both_have_begun = threading.Barrier(2, timeout=60)

    @once
    def size_of(source, other):
        both_have_begun.wait()
        return source.derived(other).letters

    sources = [Source.of("yes"), Source.of("ja")]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(size_of, sources, ["ja", "yes"], timeout=60)) == [2, 3]


def test_each_writer_of_a_shared_page_gets_its_own():
    page = Source.of(PAGE, "html").page
    hint, sentence = sorted(page.units, key=lambda unit: unit.text)
    german = page.written({hint: 'Ein "Tipp"', sentence: "Die <g1>Tür</g1> auf."}, "de")
    damaged = page.written({hint: "Un indice", sentence: "Ouvrez la porte."}, "fr")
    french = page.written({sentence: "Ouvrez la <g1>porte</g1>."}, "fr")
    assert german == (
        '<html lang="de"><p title="Ein &quot;Tipp&quot;">Die <b>Tür</b> auf.</p></html>'
    )
    assert isinstance(damaged, Failure)
    assert damaged.code == "damaged_markup"
    assert french == '<html lang="fr"><p title="A hint">Ouvrez la <b>porte</b>.</p></html>'
    assert page.written({}, "en") == PAGE


def test_a_page_past_the_limits_has_no_words_and_is_compared_as_it_is():
    deep = "<div>" * 200 + "deep"
    with pytest.raises(PastLimitError):
        _ = Source.of(deep, "html").words
    assert words_of(deep, "html") == deep


def test_a_fact_that_failed_in_one_thread_fails_in_the_next_too():
    deep = Source("<div>" * 200 + "deep", "html")
    with pytest.raises(PastLimitError):
        _ = deep.page
    with ThreadPoolExecutor(1) as pool, pytest.raises(PastLimitError):
        pool.submit(lambda: deep.page).result(timeout=60)
