"""Make the engine that a system's settings ask for."""

from polyvote_schemas.ecosystem import PythonSystem, RecordedSystem, RemoteSystem, System
from polyvote_workers import metrics
from polyvote_workers.engines.engine import Engine
from polyvote_workers.engines.python import PythonEngine
from polyvote_workers.engines.recorded import RecordedEngine
from polyvote_workers.engines.remote_texts import RemoteTexts
from polyvote_workers.usage.meter import Meter


def load_engine(name: str, system: System, meter: Meter) -> Engine:
    """A remote engine tells `meter` of each of its calls. Any other is metered by its batches."""
    if isinstance(system, RecordedSystem):
        return RecordedEngine(system)
    if isinstance(system, PythonSystem):
        return PythonEngine(system)
    # The rest are imported late, since their libraries are slow to load.
    if isinstance(system, RemoteSystem):
        from polyvote_workers.engines.remote.loading import load_remote

        return RemoteTexts(load_remote(name, system, meter), system.concurrency)
    from polyvote_workers.engines.ctranslate2 import CTranslate2Engine
    from polyvote_workers.models.runtime import is_given_a_gpu

    engine = CTranslate2Engine(system)
    metrics.OFF_GPU.labels(name).set(engine.device == "cpu" and is_given_a_gpu(system))
    return engine
