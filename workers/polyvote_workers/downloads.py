"""Go on without a system whose model cannot be downloaded, where its pairs have others."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from polyvote_schemas.errors import DownloadError
from polyvote_schemas.languages import Pair

_log = logging.getLogger(__name__)
_Loaded = TypeVar("_Loaded")


def load_available(
    systems_by_pair: Mapping[Pair, Sequence[str]], load: Callable[[str], _Loaded]
) -> dict[str, _Loaded]:
    """Load the pairs' systems, and warn of those left out. A pair that has none is an error."""
    loaded: dict[str, _Loaded] = {}
    errors: dict[str, DownloadError] = {}
    for names in systems_by_pair.values():
        for name in names:
            if name not in loaded and name not in errors:
                try:
                    loaded[name] = load(name)
                except DownloadError as error:
                    errors[name] = error
        if names and loaded.keys().isdisjoint(names):
            raise errors[names[0]]
    for name, failure in errors.items():
        _log.warning("going on without %s, since %s", name, failure)
    return loaded
