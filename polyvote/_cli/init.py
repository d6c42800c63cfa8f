"""`polyvote init`: write an ecosystem file to start from."""

import argparse
import logging
from typing import get_args

from polyvote._cli import options
from polyvote._cli.starter import GIGABYTES_A_PAIR, starter_ecosystem
from polyvote._cli.starter_models import QUORUM
from polyvote._output.files import output_to
from polyvote_schemas.ecosystem import PolicyName
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair

_log = logging.getLogger("polyvote")


def add_commands(commands: options.Commands) -> None:
    parser = commands.add("init", _init, "Write an ecosystem file to start from.")
    parser.add_argument("--from", dest="source", type=options.language, default="en")
    parser.add_argument(
        "--to",
        dest="targets",
        type=options.languages,
        action="extend",
        metavar="LANG,...",
        help="default: de",
    )
    parser.add_argument(
        "--gigabytes",
        type=options.positive_number,
        default=GIGABYTES_A_PAIR,
        metavar="N",
        help="the most to download for a pair, where three models fit (default: %(default)g)",
    )
    parser.add_argument("--policy", choices=get_args(PolicyName), default="voting-2-audit")
    parser.add_argument("--force", action="store_true", help="replace an existing file")
    options.add_ecosystem(parser)


def _init(arguments: argparse.Namespace) -> int:
    path = arguments.ecosystem
    if path.exists() and not arguments.force:
        raise UsageError(f"{path} exists; --force replaces it, and -e names another file")
    written = [f"{arguments.source}:{target}" for target in arguments.targets or ["de"]]
    pairs = list(dict.fromkeys(map(Pair.parse, written)))
    starter = starter_ecosystem(pairs, arguments.policy, arguments.gigabytes)
    with output_to(path) as file:
        file.write(starter.text.encode())
    _log.info(
        "wrote %s for %s; its models, about %g GB in all, are downloaded on first use",
        path,
        ", ".join(map(str, pairs)),
        starter.gigabytes,
    )
    for pair in starter.short_pairs:
        _log.warning("a vote takes %d systems, and fewer are known for %s", QUORUM, pair)
    return 0
