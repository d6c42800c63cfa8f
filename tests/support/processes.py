"""Run the product, and the servers that it needs, as processes on loopback."""

import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

ROOT = Path(__file__).parents[2]
POLYVOTE = [sys.executable, "-m", "polyvote"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def eventually(check, seconds=90, explain=lambda: ""):
    """Return the first true value of `check`. The limit only keeps a broken test from hanging."""
    give_up_at = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < give_up_at, f"gave up waiting\n{explain()}"
        time.sleep(0.05)
    return value


def probe(port, path):
    try:
        return urlopen(f"http://127.0.0.1:{port}/{path}").status
    except (URLError, ConnectionError) as error:
        return getattr(error, "code", None)


def gauge(port, name):
    page = urlopen(f"http://127.0.0.1:{port}/metrics").read().decode()
    return float(page.split(f"\n{name} ")[1].split()[0])


def polyvote(*arguments, stdin=b"", **options):
    command = [*POLYVOTE, *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=600, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


class Process:
    def __init__(self, command, log_path, **options):
        self._log_path = log_path
        with log_path.open("wb") as log:
            self.popen = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options
            )

    @property
    def log(self):
        return self._log_path.read_text()

    @property
    def is_running(self):
        return self.popen.poll() is None

    def wait_until(self, check, seconds=180):
        def has_come():
            assert self.is_running, f"exited with {self.popen.returncode}\n{self.log}"
            return check()

        return eventually(has_come, seconds, lambda: self.log)

    def wait_until_ready(self):
        self.wait_until(lambda: "\nready" in f"\n{self.log}", seconds=600)
        return self

    def stop(self, how=signal.SIGTERM):
        self.popen.send_signal(how)
        return self.popen.wait(60)

    def kill(self):
        return self.stop(signal.SIGKILL)
