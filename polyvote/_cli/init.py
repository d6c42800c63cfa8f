"""`polyvote init`: write an ecosystem file to start from."""

import argparse
import logging
from typing import get_args

from polyvote._cli import options
from polyvote._cli.starter import starter_ecosystem
from polyvote._output.files import output_to
from polyvote_schemas.ecosystem import PolicyName
from polyvote_schemas.errors import UsageError
from polyvote_schemas.languages import Pair

_log = logging.getLogger("polyvote")


def add_commands(commands: options.Commands) -> None:
    parser = commands.add("init", _init, "Write an ecosystem file to start from.")
    parser.add_argument("--from", dest="source", type=options.language, default="en")
    parser.add_argument("--to", dest="target", type=options.language, default="de")
    parser.add_argument("--policy", choices=get_args(PolicyName), default="voting-2-audit")
    parser.add_argument("--force", action="store_true", help="replace an existing file")
    options.add_ecosystem(parser)


def _init(arguments: argparse.Namespace) -> int:
    path = arguments.ecosystem
    if path.exists() and not arguments.force:
        raise UsageError(f"{path} exists; --force replaces it, and -e names another file")
    pair = Pair.parse(f"{arguments.source}:{arguments.target}")
    content = starter_ecosystem(pair, arguments.policy)
    with output_to(path) as file:
        file.write(content.encode())
    _log.info("wrote %s for %s; its models are downloaded on first use", path, pair)
    return 0
