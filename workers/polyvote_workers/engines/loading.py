"""Make the engine that a system's settings ask for."""

from polyvote_schemas.ecosystem import (
    LibreTranslateSystem,
    OpenAISystem,
    PythonSystem,
    RecordedSystem,
    System,
)
from polyvote_workers.engines.engine import Engine
from polyvote_workers.engines.python import PythonEngine
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.engines.staged import WholeTexts
from polyvote_workers.usage.meter import Meter


def load_engine(system: System, meter: Meter) -> Engine:
    """A remote engine tells `meter` of each of its calls. Any other is metered by its batches."""
    if isinstance(system, RecordedSystem):
        return RecordedEngine(system)
    if isinstance(system, PythonSystem):
        return PythonEngine(system)
    # The rest are imported late, since their libraries are slow to load.
    if isinstance(system, OpenAISystem):
        from polyvote_workers.engines.remote.openai import OpenAIEngine

        return WholeTexts(OpenAIEngine(system), system.concurrency)
    if isinstance(system, LibreTranslateSystem):
        from polyvote_workers.engines.remote.libretranslate import LibreTranslateEngine

        return WholeTexts(LibreTranslateEngine(system), system.concurrency)
    from polyvote_workers.engines.ctranslate2 import CTranslate2Engine

    return CTranslate2Engine(system)
