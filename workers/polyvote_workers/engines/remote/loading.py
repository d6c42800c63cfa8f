"""The engine for each kind of remote system."""

from collections.abc import Callable
from typing import Any

from polyvote_schemas.ecosystem import (
    AzureSystem,
    DeepLSystem,
    GoogleSystem,
    LibreTranslateSystem,
    OpenAISystem,
    RemoteSystem,
)
from polyvote_workers.engines.remote.azure import AzureEngine
from polyvote_workers.engines.remote.deepl import DeepLEngine
from polyvote_workers.engines.remote.google import GoogleEngine
from polyvote_workers.engines.remote.libretranslate import LibreTranslateEngine
from polyvote_workers.engines.remote.openai import OpenAIEngine
from polyvote_workers.engines.remote_texts import RemoteEngine
from polyvote_workers.usage.meter import Meter

_ENGINES: dict[type[RemoteSystem], Callable[[str, Any, Meter], RemoteEngine]] = {
    AzureSystem: AzureEngine,
    DeepLSystem: DeepLEngine,
    GoogleSystem: GoogleEngine,
    LibreTranslateSystem: LibreTranslateEngine,
    OpenAISystem: OpenAIEngine,
}


def load_remote(name: str, system: RemoteSystem, meter: Meter) -> RemoteEngine:
    return _ENGINES[type(system)](name, system, meter)
