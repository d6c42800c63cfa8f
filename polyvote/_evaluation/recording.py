"""Decode a test set with an ecosystem once, and keep the outputs as a task folder."""

import hashlib
import logging
from dataclasses import replace
from pathlib import Path

import msgspec

from polyvote._evaluation.sets import TaskSet
from polyvote._output.files import output_to
from polyvote._runners.one_system import decode_all
from polyvote_schemas.ecosystem import Ecosystem, RecordedSystem, System
from polyvote_schemas.errors import PolyvoteError, UsageError
from polyvote_schemas.messages import Failure
from polyvote_schemas.text_files import read_text, split_lines

_log = logging.getLogger("polyvote")


def recorded(task: TaskSet, ecosystem: Ecosystem, systems: list[str], root: Path) -> TaskSet:
    """A system is decoded again only if its settings have changed."""
    folder = root / task.label
    source = folder / "source.txt"
    if source.exists() and split_lines(read_text(source)) != task.source:
        raise UsageError(f"{folder}: records another source; delete it, or name another --record")
    try:
        (folder / "systems").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{folder}: cannot be written: {error.strerror}") from error
    _write(source, task.source)
    _write(folder / "reference.txt", task.reference)
    outputs = {name: _output(task, ecosystem, name, folder / "systems") for name in systems}
    return replace(task, outputs=outputs)


def _output(task: TaskSet, ecosystem: Ecosystem, name: str, folder: Path) -> list[str]:
    path, stamp = folder / f"{name}.txt", folder / f".{name}.settings"
    system = ecosystem.systems[name]
    fingerprint = _fingerprint(system, task.source)
    # Replaying costs nothing, and the replayed file may have changed.
    is_kept = path.exists() and stamp.exists() and not isinstance(system, RecordedSystem)
    if is_kept and read_text(stamp).strip() == fingerprint:
        lines = split_lines(read_text(path))
        if len(lines) == len(task.source):
            return lines
    outcomes = [answer.outcome for answer in decode_all(ecosystem, name, task.pair, task.source)]
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    if len(failures) == sum(bool(line.strip()) for line in task.source):
        raise PolyvoteError(f"{name} translated no line of {task.label}: {failures[0].message}")
    lines = [
        outcome.replace("\r", " ").replace("\n", " ") if isinstance(outcome, str) else ""
        for outcome in outcomes
    ]
    stamp.unlink(missing_ok=True)
    _write(path, lines)
    if failures:
        why = failures[0].message
        _log.warning("%s failed on %d lines, which count as empty: %s", name, len(failures), why)
    if not any(failure.retryable for failure in failures):
        _write(stamp, [fingerprint])
    _log.info("recorded %s", path)
    return lines


def _fingerprint(system: System, source: list[str]) -> str:
    decisive = msgspec.structs.replace(system, cost=1, domain_text=None)
    return hashlib.sha256(msgspec.json.encode([decisive, source])).hexdigest()


def _write(path: Path, lines: list[str]) -> None:
    if path.is_file() and split_lines(read_text(path)) == lines:
        return
    with output_to(path) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())
