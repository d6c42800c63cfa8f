"""`polyvote calibrate`."""

import argparse
import logging
import sys
from pathlib import Path

from polyvote._cli import options
from polyvote._cli.priors_file import write_priors
from polyvote._runners.one_system import decode_all, served_pair
from polyvote_schemas import limits
from polyvote_schemas.ecosystem_file import load_ecosystem
from polyvote_schemas.errors import PolyvoteError, UsageError
from polyvote_schemas.messages import Failure
from polyvote_schemas.priors import PriorsKey
from polyvote_schemas.text_files import decode_text, read_text, split_lines
from polyvote_streams.voting.calibration import calibrated

_log = logging.getLogger("polyvote")
_FEW_LINES = 20


def add_commands(commands: options.Commands) -> None:
    parser = commands.add(
        "calibrate", _calibrate, "Put a sample to every system, and write their priors in the file."
    )
    parser.add_argument("sample", metavar="SAMPLE", help="source text, one request a line, or -")
    options.add_optional_pair(parser)
    parser.add_argument("--domain", type=options.domain, metavar="NAME", help="of the sample")
    parser.add_argument(
        "--max-lines",
        type=options.whole_number(1, 10**9),
        default=300,
        metavar="N",
        help="a longer sample is thinned evenly (default: %(default)s)",
    )
    options.add_ecosystem(parser)


def _calibrate(arguments: argparse.Namespace) -> int:
    ecosystem = load_ecosystem(arguments.ecosystem)
    pair = served_pair(ecosystem, arguments.source, arguments.target)
    systems = ecosystem.systems_by_pair()[pair]
    if len(systems) < 3:
        raise UsageError(f"{pair} has {len(systems)} of the three systems that agreement needs")
    lines = _sample(arguments.sample, arguments.max_lines)
    translations: list[dict[str, str]] = [{} for _ in lines]
    complaints = []
    for system in systems:
        outcomes = [answer.outcome for answer in decode_all(ecosystem, system, pair, lines)]
        for texts, outcome in zip(translations, outcomes, strict=True):
            if isinstance(outcome, str):
                texts[system] = outcome
        if failures := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            count = f"{len(failures)} of {len(lines)} lines"
            complaints.append(f"{system} failed on {count}: {failures[0].message}")
    priors = calibrated(zip(lines, translations, strict=True), pair.target)
    if not priors:
        raise PolyvoteError(f"no line was translated by three systems; {complaints[0]}")
    priors_key = PriorsKey(pair, arguments.domain)
    write_priors(arguments.ecosystem, priors_key, priors)

    for system, prior in priors.items():
        print(f"{prior:.4f}  {system}")
    _log.info("wrote the priors of %s to %s", priors_key, arguments.ecosystem)
    if len(lines) < _FEW_LINES:
        complaints.append(f"priors from {len(lines)} lines are rough; 50 or more do better")
    if ecosystem.voting.policy != "voting-2-audit":
        complaints.append(
            f'{ecosystem.voting.policy} ignores priors: set policy = "voting-2-audit"'
        )
    for complaint in complaints:
        _log.warning("%s", complaint)
    return 0


def _sample(file: str, most: int) -> list[str]:
    is_piped = file == "-"
    text = decode_text(sys.stdin.buffer.read(), "-") if is_piped else read_text(Path(file))
    lines = [line for line in split_lines(text) if line.strip()]
    if not lines:
        raise UsageError(f"{file}: has no text")
    if any(len(line.encode()) > limits.TEXT_BYTES for line in lines):
        raise UsageError(f"{file}: has a line of over {limits.TEXT_BYTES} bytes; split it")
    count = min(len(lines), most)
    return [lines[nth * len(lines) // count] for nth in range(count)]
