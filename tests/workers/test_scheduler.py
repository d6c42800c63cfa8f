"""The shape and order of batches, with a model that only notes what it is given."""

import gc
import queue
import subprocess
import sys
import threading
import weakref
from unittest.mock import Mock

import pytest

from polyvote_schemas.work import Job
from polyvote_workers.engines.drafts import Draft
from polyvote_workers.engines.engine import Capacity, Engine, Input, Outputs
from polyvote_workers.loaded_system import LoadedSystem
from polyvote_workers.protection.attempts import Protector
from polyvote_workers.scheduling.scheduler import Scheduler
from polyvote_workers.scheduling.waiting import JobGroup
from tests.support.processes import eventually
from tests.workers.systems import EN_DE


class Model(Engine):
    """A word is a token. It needs a second attempt at a text that begins with "hard"."""

    device = "cpu"

    def __init__(self, side_by_side=1):
        self.capacity = Capacity(side_by_side, cores_each=1, tokens=100)
        self.batches = []
        self.started = threading.Semaphore(0)
        self.may_finish = threading.Event()
        self.may_finish.set()

    def plan(self, source, pair, brief):
        text = source.text
        for attempt in range(1 + text.startswith("hard")):
            [translation] = yield [Input(pair, text, len(text.split()), attempt)]
        return Draft(translation)

    def decode(self, inputs, on_output):
        self.batches.append(inputs)
        self.started.release()
        assert self.may_finish.wait(60)
        return Outputs([each.content.upper() for each in inputs])


class Served:
    def __init__(self, engine, scheduler=None, name="model", **parts):
        self.scheduler = scheduler or Scheduler(cores=2)
        self._name = name
        self._finished = queue.Queue()
        system = LoadedSystem(name, engine, [EN_DE], is_checked=False, **parts)
        self.scheduler.serve(system, lambda finished: list(map(self._finished.put, finished)))

    def add(self, texts, **fields):
        jobs = [Job(offset, EN_DE, text, **fields) for offset, text in enumerate(texts)]
        self.scheduler.add(self._name, JobGroup(jobs))

    def answers(self, count):
        return [self._finished.get(timeout=60).answer for _ in range(count)]


def document(count):
    """Texts of 2 to 21 words, in no order of length."""
    return [
        " ".join(["easy", *(f"w{n}x{word}" for word in range(1 + n * 7 % 20))])
        for n in range(count)
    ]


def test_batches_are_full_and_of_like_length():
    model = Model()
    served = Served(model)
    served.add(document(200))
    served.answers(200)
    sizes = [[each.size for each in batch] for batch in model.batches]
    padded = [len(batch) * max(batch) for batch in sizes]
    assert max(padded) <= 100
    assert sum(padded) < 1.1 * sum(map(sum, sizes))
    assert len(padded) < 1.2 * sum(padded) / 100


def test_a_document_is_decoded_from_its_longest_sentences_down():
    model = Model()
    served = Served(model)
    served.add(document(60))
    served.answers(60)
    sizes = [each.size for batch in model.batches for each in batch]
    assert sizes == sorted(sizes, reverse=True)


def test_further_attempts_are_gathered():
    model = Model()
    served = Served(model)
    served.add([*document(30), "hard a", "hard b c d e f g", "hard h i j k l m n o p q r s t u"])
    served.answers(33)
    assert [len(batch) for batch in model.batches if batch[0].attempt] == [3]


def test_protections_further_calls_join_later_batches():
    class Careless(Model):
        def decode(self, inputs, on_output):
            each = super().decode(inputs, on_output).each
            return Outputs(["Hallo" if len(self.batches) == 1 else text for text in each])

    model = Careless()
    served = Served(model, protected=Protector(model, {}).plan)
    others = [f"{first}a {second}o" for first in "abcdefghij" for second in "klmnopqrst"]
    served.add(["Hello {name}", *others])
    assert "HELLO {name}" in [answer.outcome for answer in served.answers(101)]
    assert sum(map(len, model.batches)) > 101
    assert len(model.batches) == 3


def test_a_lone_request_does_not_wait_for_a_document():
    model = Model()
    model.may_finish.clear()
    served = Served(model)
    served.add(document(200))
    assert model.started.acquire(timeout=60)
    served.add(["lone"])
    model.may_finish.set()
    served.answers(201)
    assert "lone" in [each.content for batch in model.batches[:3] for each in batch]


def test_a_small_load_is_shared_among_idle_cores_and_no_more_run_than_there_are_cores():
    scheduler, first, second = Scheduler(cores=2), Model(side_by_side=2), Model(side_by_side=2)
    first.may_finish.clear()
    one, other = Served(first, scheduler, "first"), Served(second, scheduler, "second")
    one.add([f"text {n} of five words" for n in range(16)])
    assert first.started.acquire(timeout=60)
    assert first.started.acquire(timeout=60)
    other.add(["text"])
    assert scheduler.wait_for("second", 60)
    assert (list(map(len, first.batches)), second.batches) == ([8, 8], [])
    first.may_finish.set()
    assert other.answers(1)[0].outcome == "TEXT"


def test_an_error_in_saving_or_in_one_systems_delivery_holds_up_no_other(monkeypatch, caplog):
    monkeypatch.setattr(LoadedSystem, "save", lambda _: 1 / 0)
    served = Served(Model())
    served.scheduler.serve(LoadedSystem("broken", Model(), [EN_DE]), lambda _: 1 / 0)
    served.scheduler.add("broken", JobGroup([Job(0, EN_DE, "text")]))
    assert served.scheduler.wait_for("broken", 60)
    served.add(["text"])
    assert served.answers(1)[0].outcome == "TEXT"
    assert "broken could not deliver its answers: ZeroDivisionError" in caplog.messages


class UnprintableError(Exception):
    def __str__(self):
        return self.code


@pytest.mark.parametrize("step", ["plan", "decode"])
@pytest.mark.parametrize("error", [UnprintableError(), ValueError("no file \udce9")])
def test_an_error_that_cannot_be_put_in_words_fails_only_its_text(step, error):
    model = Model()
    setattr(model, step, Mock(side_effect=error))
    served = Served(model)
    served.add(["one"])
    [answer] = served.answers(1)
    assert answer.outcome.code == "engine_error"
    assert answer.outcome.message.encode().startswith(type(error).__name__.encode())


def test_a_text_that_is_in_hand_is_not_decoded_again():
    model = Model()
    model.may_finish.clear()
    served = Served(model)
    served.add(["text", "text"])
    assert model.started.acquire(timeout=60)
    served.add(["text"], is_feedback=True)
    model.may_finish.set()
    assert [answer.reused for answer in served.answers(3)] == [False, True, True]
    assert list(map(len, model.batches)) == [1]


class SlowToRead(Model):
    """Its plans stop at their outputs, where a model's are detokenised and checked."""

    def __init__(self):
        super().__init__()
        self.may_read = threading.Event()

    def plan(self, source, pair, brief):
        draft = yield from super().plan(source, pair, brief)
        assert self.may_read.wait(60)
        return draft


def test_further_batches_are_decoded_while_the_first_is_being_read():
    model = SlowToRead()
    served = Served(model)
    served.add(document(40))
    assert all(model.started.acquire(timeout=60) for _ in range(3))
    assert served.scheduler.busy_since("model") is not None
    model.may_read.set()
    assert all(answer.outcome.isupper() for answer in served.answers(40))


def test_decoding_begins_before_a_backlog_is_all_planned():
    class Waiting(Model):
        def plan(self, source, pair, brief):
            assert source.text != "last" or self.started.acquire(timeout=60)
            return (yield from super().plan(source, pair, brief))

    served = Served(Waiting())
    served.add([*document(600), "last"])
    assert "LAST" in [answer.outcome for answer in served.answers(601)]


def test_a_lone_request_is_planned_before_the_rest_of_a_backlog():
    planned, may_plan = [], threading.Event()

    class Noting(Model):
        def plan(self, source, pair, brief):
            assert may_plan.wait(60)
            planned.append(source.text)
            return (yield from super().plan(source, pair, brief))

    served = Served(Noting())
    served.add(document(1500))
    served.add(["lone"])
    may_plan.set()
    served.answers(1501)
    assert planned.index("lone") < 750


def test_threads_last_from_one_batch_to_the_next(monkeypatch):
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda each: (started.append(1), start(each)))
    model = Model()
    served = Served(model)
    for text in document(100):
        served.add([text])
        served.answers(1)
    assert len(model.batches) == 100
    assert len(started) < 10


def test_an_idle_scheduler_can_be_collected_and_leaves_the_collector_as_it_was():
    eventually(lambda: gc.get_threshold()[0] < 100_000)
    threshold, model = gc.get_threshold(), Model()
    served = Served(model)
    served.add(document(30))
    served.answers(30)
    reference = weakref.ref(model)
    del served, model
    eventually(lambda: (gc.collect(), reference())[1] is None)
    eventually(lambda: gc.get_threshold() == threshold)


def test_an_output_that_comes_early_is_delivered_before_its_batch_ends():
    class Eager(Model):
        def decode(self, inputs, on_output):
            on_output(0, "early")
            return super().decode(inputs, on_output)

    model = Eager()
    model.may_finish.clear()
    served = Served(model)
    served.add(["one", "two"])
    assert served.answers(1)[0].outcome == "early"
    model.may_finish.set()
    assert served.answers(1)[0].outcome == "TWO"


def test_after_a_stop_the_batch_in_hand_is_delivered_and_no_other_begins():
    model = Model()
    model.may_finish.clear()
    served = Served(model)
    served.add(document(100))
    assert model.started.acquire(timeout=60)
    served.scheduler.stop()
    model.may_finish.set()
    assert served.scheduler.wait_for("model", 60)
    [batch] = model.batches
    assert {answer.outcome.lower() for answer in served.answers(len(batch))} == {
        each.content for each in batch
    }


def test_a_job_past_its_deadline_is_finished_with_no_decode():
    model = Model()
    served = Served(model)
    served.add(["late"], deadline=1)
    assert (served.answers(1), model.batches) == ([None], [])


@pytest.mark.parametrize("withdrawn", ["in hand", "waiting"])
def test_a_text_can_be_asked_for_again_after_its_job_was_withdrawn(withdrawn):
    model = Model()
    model.may_finish.clear()
    served = Served(model)
    served.add(["in hand"])
    assert model.started.acquire(timeout=60)
    served.add(["waiting"])
    served.scheduler.withdraw("model", lambda queued: queued.job.text == withdrawn)
    served.add([withdrawn])
    model.may_finish.set()
    assert sorted(answer.outcome for answer in served.answers(2)) == ["IN HAND", "WAITING"]


def test_a_forked_child_waits_for_no_thread_of_its_parent():
    script = """if True:
        import os, signal, threading
        import polyvote_workers.scheduling.scheduler
        from polyvote_text import source
        has_begun, parent = threading.Event(), os.getpid()

        @source.once
        def fact(text):
            if os.getpid() == parent:
                with source._FINDING:
                    has_begun.set()
                    threading.Event().wait()
            return 0

        threading.Thread(target=fact, args=[source.Source.of("text")], daemon=True).start()
        has_begun.wait()
        if not os.fork():
            signal.alarm(5)
            os._exit(fact(source.Source.of("text")))
        raise SystemExit(os.wait()[1])
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
