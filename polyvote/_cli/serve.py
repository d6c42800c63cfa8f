"""`polyvote serve`: start the gateway, embedded or in front of a pipeline."""

import argparse
import asyncio
import logging
import os
import signal
import socket
import sys
from pathlib import Path

from polyvote._cli import options
from polyvote._cli.logs import show_libraries
from polyvote._runners.client import DEFAULT_TIMEOUT, ConnectedClient
from polyvote._runners.embedded import LoadedTranslator
from polyvote._runners.runner import Runner
from polyvote_base.text_files import read_text, split_lines
from polyvote_schemas.errors import UsageError
from polyvote_streams.tasks.overtaking import PATIENCE
from polyvote_streams.tasks.rules import Rules

_log = logging.getLogger("polyvote")
_KEYS_VARIABLE = "POLYVOTE_API_KEYS"


def add_commands(commands: options.Commands) -> None:
    parser = commands.add(
        "serve", _serve, "Serve LibreTranslate's and DeepL's APIs, and a web page."
    )
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)"
    )
    parser.add_argument(
        "--port",
        type=options.whole_number(0, 65535),
        default=5000,
        metavar="N",
        help="the port to listen on, or 0 for any free port (default: %(default)s)",
    )
    parser.add_argument(
        "--api-keys",
        type=Path,
        metavar="FILE",
        help=f"require one of the keys in this file, one on each line, or in ${_KEYS_VARIABLE}",
    )
    parser.add_argument(
        "--rate-limit",
        type=options.whole_number(1, 10**9),
        default=6000,
        metavar="N",
        help="texts a minute for each key, or each IP address without keys (default: %(default)s)",
    )
    parser.add_argument(
        "--suggestions",
        action="store_true",
        help="accept corrections at /suggest, and with [memory] approve them for the caller's key",
    )
    timeout_help = "answer with the best translation so far after this long (default: %(default)g)"
    options.add_runner(parser, timeout_help=timeout_help, timeout=DEFAULT_TIMEOUT)


def _serve(arguments: argparse.Namespace) -> int:
    # Until calls are taken there is nothing to drain.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Imported late, since aiohttp and the detector are slow to load.
    from polyvote._gateway.access import Access, is_loopback
    from polyvote._gateway.languages import Languages
    from polyvote._gateway.routes import Suggestions
    from polyvote._gateway.server import Gateway
    from polyvote._gateway.translating import GRACE_SECONDS, CallTranslator

    ecosystem = options.ecosystem_of(arguments)
    rules = Rules(ecosystem)
    languages = Languages(rules.systems_by_pair)
    keys = _keys(arguments.api_keys)
    listener = _listen(arguments.host, arguments.port)
    monitor = options.monitor_of(arguments)
    host, port, *_ = listener.getsockname()
    if not (keys or is_loopback(host)):
        _log.warning("whoever can reach %s may translate; see --api-keys", host)
    runner = _runner(arguments, arguments.timeout + GRACE_SECONDS)
    translator = CallTranslator(runner, rules, arguments.timeout)
    access = Access(keys, arguments.rate_limit, is_loopback(host))
    suggestions = Suggestions(
        arguments.suggestions, arguments.suggestions and ecosystem.memory is not None
    )
    gateway = Gateway(translator, languages, access, suggestions)
    monitor.services.append(gateway)
    show_libraries(True)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    check = runner.check if isinstance(runner, ConnectedClient) else lambda: None
    asyncio.run(gateway.serve(listener, url, check))
    runner.close()
    return 0


def _runner(arguments: argparse.Namespace, timeout: float) -> Runner:
    if arguments.broker is None:
        return LoadedTranslator(arguments.ecosystem, **options.voting_overrides(arguments))
    options.warn_of_voting_overrides(arguments)
    pacing_seconds = arguments.timeout * PATIENCE
    return ConnectedClient(
        arguments.broker, prefix=arguments.prefix, timeout=timeout, pacing_seconds=pacing_seconds
    )


def _listen(host: str, port: int) -> socket.socket:
    """Open the port. This comes before the models load, so that one in use is found at once."""
    host = host.strip("[]")
    if not host:
        raise UsageError("--host: is empty; every interface is 0.0.0.0")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        raise UsageError(f"--host, --port: cannot listen on {host}:{port}: {error}") from error


def _keys(path: Path | None) -> set[str]:
    """Read the API keys from the environment and the file.

    A source that is named but empty is an error, since it would open the gateway to all.
    """
    sources = {}
    if _KEYS_VARIABLE in os.environ:
        sources[_KEYS_VARIABLE] = os.environ[_KEYS_VARIABLE].replace(",", " ").split()
    if path is not None:
        sources[str(path)] = _keys_in_file(path)
    for name, keys in sources.items():
        if not keys:
            raise UsageError(f"{name}: holds no key")
    return {key for keys in sources.values() for key in keys}


def _keys_in_file(path: Path) -> list[str]:
    keys = []
    for number, line in enumerate(split_lines(read_text(path).expandtabs()), 1):
        key = line.split(" #")[0].strip()
        if not key or key.startswith("#"):
            continue
        has_separator = any(character in key for character in ' ,;"')
        if has_separator or not key.isprintable():
            raise UsageError(f"{path}, line {number}: expected one key, or a # comment")
        keys.append(key)
    return keys
