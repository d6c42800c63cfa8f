"""`polyvote translate`: translate a document, embedded or through Kafka."""

import argparse
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from rich.console import Console

from polyvote._cli import options
from polyvote._cli.tally import Tally
from polyvote._documents.document import Document, Line, of_lines
from polyvote._documents.formats import EXTENSIONS, format_named, read_file
from polyvote._documents.report import ReviewReport
from polyvote._documents.results import apply_result
from polyvote._output.files import output_to
from polyvote._output.progress import progress
from polyvote._runners.client import Client
from polyvote._runners.embedded import Translator
from polyvote._runners.runner import Runner
from polyvote_schemas import limits
from polyvote_schemas.errors import UsageError
from polyvote_schemas.messages import Result
from polyvote_schemas.text_files import decode_text, split_lines

_log = logging.getLogger("polyvote")


def add_commands(commands: options.Commands) -> None:
    parser = commands.add("translate", _translate, "Translate a document, and keep its structure.")
    parser.add_argument("file", nargs="?", default="-", help="default: standard input")
    options.add_pair(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE")
    parser.add_argument(
        "--format", type=format_named, choices=EXTENSIONS, help="default: by the file's extension"
    )
    parser.add_argument(
        "--report",
        type=Path,
        metavar="FILE",
        help="list the units to review first (.html, .csv, .tsv)",
    )
    parser.add_argument("--task", metavar="ID", help="what is learned belongs to this task")
    parser.add_argument("--domain", type=options.domain, metavar="NAME", help="picks the priors")
    parser.add_argument("--scope", type=_scope, metavar="NAME", help="keeps what is shared apart")
    parser.add_argument("--lines", action="store_true", help="one request and output line a line")
    parser.add_argument("--jsonl", action="store_true", help="print the results themselves")
    parser.add_argument("--summary", action="store_true", help="count each system's part")
    options.add_runner(parser, timeout_help="the longest wait for a result from Kafka")


def _scope(written: str) -> str:
    if not (0 < len(written) <= limits.TOKEN_LENGTH and written.isprintable()):
        raise argparse.ArgumentTypeError(f"is 1 to {limits.TOKEN_LENGTH} printable characters")
    return written


def _translate(arguments: argparse.Namespace) -> int:
    options.monitor_of(arguments)
    tally = Tally()
    with (
        _runner(arguments) as runner,
        _report(arguments) as report,
        output_to(arguments.output) as output,
    ):
        document = _document(arguments)
        units, written = document.units, document.written
        results = runner.stream(
            [unit.text for unit in units],
            source=arguments.source,
            target=arguments.target,
            task=arguments.task,
            domain=arguments.domain,
            scope=arguments.scope,
        )
        is_on_screen = output.isatty() and (arguments.jsonl or written is None)
        if not is_on_screen:
            results = _with_progress(results, len(units))
        for unit, result in zip(units, results, strict=True):
            if result.error and result.error.code == "unsupported_pair" and not arguments.jsonl:
                raise UsageError(f"--from, --to: {result.error.message}")
            used = apply_result(unit, result)
            tally.add(unit.line, used)
            if report:
                report.add(unit.line, unit.text, used)
            if arguments.jsonl:
                output.write(msgspec.json.encode(result) + b"\n")
            elif isinstance(unit, Line):
                output.write(unit.written().encode())
            output.flush()
        if written and not arguments.jsonl:
            output.write(document.content())
            output.flush()
    if arguments.summary:
        Console(stderr=True).print(tally.summary())
    if tally.failed:
        _log.error("%d of %d requests failed", tally.failed, len(units))
    return 1 if tally.failed else 0


def _with_progress(results: Iterator[Result], total: int) -> Iterator[Result]:
    """Pass the results on, and show how many have come.

    That starts after the first result, since loading a model has its own display.
    """
    first = next(results, None)
    if first is None:
        return
    yield first
    with progress("Translating", total, done=1, logged_as="translated") as advance:
        for result in results:
            advance(1)
            yield result


def _runner(arguments: argparse.Namespace) -> Runner:
    if arguments.broker is None:
        return Translator(arguments.ecosystem, **options.voting_overrides(arguments))
    options.warn_of_voting_overrides(arguments)
    return Client(arguments.broker, prefix=arguments.prefix, timeout=arguments.timeout)


@contextmanager
def _report(arguments: argparse.Namespace) -> Iterator[ReviewReport | None]:
    """Collect the report, if one is asked for, and write it when the block ends.

    Its file is opened first, so that a wrong path costs no translation.
    """
    path: Path | None = arguments.report
    if path is None:
        yield None
        return
    taken = {Path(file).resolve() for file in (arguments.file, arguments.output or "-")}
    if path.resolve() in taken:
        raise UsageError(f"--report: {path} is also the input or the output")
    with output_to(path) as file:
        report = ReviewReport()
        yield report
        file.write(report.written(path))


def _document(arguments: argparse.Namespace) -> Document:
    file = arguments.file
    origin = "standard input" if file == "-" else file
    if not arguments.lines:
        content = _read(file, limits.DOCUMENT_BYTES + 1)
        return read_file(origin, content, arguments.target, format=arguments.format)
    if arguments.format not in (None, "text"):
        raise UsageError(
            f"--lines is for plain text, and cannot go with --format {arguments.format}"
        )
    return of_lines(split_lines(decode_text(_read(file), origin)))


def _read(file: str, most: int = -1) -> bytes:
    if file == "-":
        if sys.stdin is None:
            raise UsageError("standard input is closed; name a file")
        return sys.stdin.buffer.read(most)
    try:
        with Path(file).open("rb") as opened:
            return opened.read(most)
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from error
