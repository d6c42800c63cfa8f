"""`up` and `worker` with `--processes`."""

import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from tests.faults.test_fatal_texts import afflict_with_a_text, assert_only_its_jobs_failed
from tests.ops.prometheus import Prometheus, fetch
from tests.support.processes import eventually, free_port, polyvote, probe
from tests.support.programs import require
from tests.support.services import table

SOON_FROZEN = """
from polyvote._cli import siblings
from polyvote._cli.main import main
siblings._FROZEN_SECONDS = 2
main()
"""
WITH_AN_AGENT_THAT_FREEZES = """
import ctypes
from polyvote._cli import restarts, supervision
from polyvote._cli.main import main
from polyvote_streams.agent.partition import Partition
supervision._FROZEN_SECONDS, supervision._WATCHDOG_SECONDS, restarts._SECONDS_TO_STOP = 8, 1, 2
Partition.read_request = lambda *_: ctypes.PyDLL(None).sleep(3600)
main()
"""
AFTER_A_LONG_DOWNLOAD = """
import time
from polyvote._cli.main import main
from polyvote._cli.siblings import Siblings
wait, clock = Siblings.wait_for_all_to_load, time.monotonic
def wait_an_hour(siblings):
    wait(siblings)
    time.monotonic = lambda: clock() + 3600
Siblings.wait_for_all_to_load = wait_an_hour
main()
"""
WITH_A_GPU = """
import ctranslate2
from polyvote._cli import services
from polyvote._cli.main import main
ctranslate2.get_cuda_device_count = lambda: 1
ctranslate2.get_supported_compute_types = lambda *_: {"int8"}
services.usable_cores = lambda: 8
main()
"""


def children(command):
    """By what each runs. A replacement takes its place."""
    found = re.findall(r"\(pid (\d+)\) runs (.+)", command.log)
    pids = {share: int(pid) for pid, share in found}
    return {share: psutil.Process(pid) for share, pid in pids.items()}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_child_is_replaced_alone_and_the_results_are_those_of_one_process(trial):
    require("promtool")
    trial.requests = trial.requests[: len(trial.requests) // 4]
    port = free_port()
    up = trial.up("--processes", 3, "--metrics-port", port).wait_until_ready()
    before = children(up)
    assert list(before) == ["the agent", "best, fair, worst", "good, poor"]
    trial.get_under_way()
    trial.afflict(good=600)
    trial.send(0.1)
    eventually(lambda: trial.has_started_batch("good", 600))
    trial.afflict()
    before["good, poor"].kill()
    up.wait_until(lambda: probe(port, "readyz") == 503)
    assert probe(port, "livez") == 200
    trial.finish()
    up.wait_until(lambda: probe(port, "readyz") == 200)
    after = children(up)
    assert [share for share in after if after[share] != before[share]] == ["good, poor"]
    assert "process 3 ended with signal 9, and is started again" in up.log

    page = fetch(f"http://127.0.0.1:{port}/metrics")
    subprocess.run(["promtool", "check", "metrics"], input=page, text=True, check=True)
    assert re.findall(r"\npolyvote_ready.*", page) == ["\npolyvote_ready 1.0"]
    assert re.findall(r'\npolyvote_backlog_requests{process="(.)"', page) == ["1"]
    loaded = dict(re.findall(r'device_info{.*process="(.)",system="(best|good)"', page))
    assert loaded == {"2": "best", "3": "good"}

    assert up.stop() == 0
    assert all(map(has_ended, after.values()))
    assert up.log.count("\nready") == 1


def test_a_system_that_cannot_load_ends_them_all_with_one_message(pipeline, recordings):
    (recordings.path.parent / "systems/good.txt").unlink()
    up = pipeline.start("up", "--processes", 9)
    assert up.popen.wait(120) == 2
    [error] = re.findall("error: .*", up.log)
    assert "systems.good.output" in error
    assert not any(psutil.pid_exists(int(pid)) for pid in re.findall(r"pid (\d+)", up.log))


def test_the_wait_for_another_process_to_load_is_no_loss_of_the_broker(pipeline, recordings):
    pipeline.create_topics()
    launcher = [sys.executable, "-c", AFTER_A_LONG_DOWNLOAD]
    worker = pipeline.start("worker", "--processes", 2, launcher=launcher).wait_until_ready()
    assert worker.stop() == 0


@pytest.mark.soak
def test_prometheus_sees_every_process_as_one_target(trial, tmp_path):
    require("prometheus")
    port = free_port()
    trial.requests = trial.requests[:300]
    trial.up("--processes", 3, "--metrics-port", port).wait_until_ready()
    prometheus = Prometheus(tmp_path, [f"127.0.0.1:{port}"])
    trial.pipeline.processes.append(prometheus.process)
    results = trial.finish()
    prometheus.wait_for(f"sum(polyvote_requests_total) == {len(results)}")
    asked = {(each["system"],) for result in results for each in result["candidates"]}
    assert prometheus.values("polyvote_worker_batch_texts_count > 0", "system").keys() >= asked
    assert len(prometheus.values("process_resident_memory_bytes", "process")) == 3
    prometheus.wait_for("count(job:polyvote_waiting_requests:sum) == 1")


@pytest.mark.soak
def test_the_agents_process_is_killed_and_takes_the_port_again(trial):
    port = free_port()
    up = trial.up("--processes", 2, "--metrics-port", port).wait_until_ready()
    trial.get_under_way()
    children(up)["the agent"].kill()
    trial.finish()
    up.wait_until(lambda: probe(port, "readyz") == 200)
    assert 'system="best"' in fetch(f"http://127.0.0.1:{port}/metrics").split("device_info{")[1]


@pytest.mark.soak
def test_with_memory_the_processes_share_its_file(remembering_trial):
    trial = remembering_trial
    trial.use_audits_and_feedback()
    up = trial.up("--processes", 4).wait_until_ready()
    assert {result["status"] for result in trial.finish()} == {"ok"}
    assert up.stop() == 0
    assert "warning" not in up.log
    usage = polyvote("usage", "-e", trial.recordings.path, *trial.pipeline.flags).stdout
    assert all(name in usage for name in trial.recordings.outputs)


@pytest.mark.soak
def test_a_worker_of_several_processes_outlives_a_text_that_kills_one(trial):
    text = afflict_with_a_text(trial, "fatal")
    trial.agent()
    worker = trial.worker("--processes", 2).wait_until_ready()
    assert_only_its_jobs_failed(trial, text)
    assert worker.log.count("process 1 ended with status 0") == 4
    assert "process 2 ended" not in worker.log


@pytest.mark.soak
def test_a_frozen_child_fails_the_probes_and_a_killed_parent_leaves_no_child(pipeline, recordings):
    pipeline.create_topics()
    port, launcher = free_port(), [sys.executable, "-c", SOON_FROZEN]
    worker = pipeline.start("worker", "--processes", 2, "--metrics-port", port, launcher=launcher)
    first, second = children(worker.wait_until_ready()).values()
    second.suspend()
    try:
        worker.wait_until(lambda: probe(port, "livez") == probe(port, "readyz") == 503)
        assert set(re.findall('process="(.)"', fetch(f"http://127.0.0.1:{port}/metrics"))) == {"1"}
    finally:
        second.resume()
    worker.wait_until(lambda: probe(port, "livez") == probe(port, "readyz") == 200)
    worker.kill()
    eventually(lambda: has_ended(first) and has_ended(second))


@pytest.mark.soak
def test_a_frozen_agent_is_replaced_and_cannot_keep_its_parent_from_stopping(pipeline, recordings):
    launcher = [sys.executable, "-c", WITH_AN_AGENT_THAT_FREEZES]
    up = pipeline.start("up", "--processes", 2, launcher=launcher).wait_until_ready()
    pipeline.send(recordings.interleaved(1, tasks=1))
    up.wait_until(lambda: up.log.count("runs the agent") == 2)
    assert "process 1 ended with status 1, and is started again" in up.log
    replacement = children(up)["the agent"]
    replacement.suspend()
    assert (up.stop(), has_ended(replacement)) == (0, True)


@pytest.mark.soak
def test_one_signal_drains_them_all_and_a_second_ends_them(trial):
    trial.afflict(good=600)
    up = trial.up("--processes", 3).wait_until_ready()
    agent, idle, busy = children(up).values()
    trial.send(0.1)
    eventually(lambda: trial.has_started_batch("good", 600))
    # As Ctrl-C does.
    for process in (up.popen, agent, idle, busy):
        process.send_signal(signal.SIGINT)
    up.wait_until(lambda: has_ended(agent) and has_ended(idle))
    assert not has_ended(busy)
    up.popen.terminate()
    assert (up.popen.wait(10), has_ended(busy)) == (0, True)
    trial.afflict()
    successor = trial.up("--processes", 2)
    trial.finish()
    assert "a worker died" not in successor.log


@pytest.mark.soak
class TestWithModelsThatCannotBeDownloaded:
    @pytest.fixture
    def start(self, pipeline, recordings, tmp_path):
        """With the default number of processes, which on a GPU gives each model its own."""
        names = "POLYVOTE_CACHE", "HF_HOME", "HF_HUB_CACHE"
        environment = os.environ | dict.fromkeys(names, str(tmp_path / "hub"))
        environment["HF_HUB_OFFLINE"] = "1"

        def start(pair, *absent):
            recordings.rewrite(systems=["best"], silence_seconds=2)
            tables = (
                table(name, "ctranslate2", [pair], model=f"someone/{name}", device="cuda")
                for name in absent
            )
            recordings.path.write_text(recordings.path.read_text() + "".join(tables))
            launcher = [sys.executable, "-c", WITH_A_GPU]
            return pipeline.start("up", launcher=launcher, env=environment)

        return start

    def test_a_pair_goes_on_with_a_system_of_another_process(self, start, pipeline, recordings):
        up = start("en:de", "absent").wait_until_ready()
        assert list(children(up)) == ["the agent", "absent", "best"]
        [result] = pipeline.results_of(recordings.interleaved(1, tasks=1))
        assert (result["system"], up.log.count("going on without absent")) == ("best", 1)
        assert up.stop() == 0

    def test_a_pair_with_none_in_any_process_is_an_error(self, start):
        up = start("en:fr", "first", "second")
        assert up.popen.wait(120) == 2
        assert re.findall(r"warning: going on without (\w+)", up.log) == ["first"]
        assert re.findall(r"error: systems\.(\w+)", up.log) == ["second"]
