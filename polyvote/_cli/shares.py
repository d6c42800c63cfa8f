"""Share the agent and the systems out among processes, so that each model is still loaded once."""

import contextlib
import ctypes
import os
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from polyvote_schemas.ecosystem import CTranslate2System, Ecosystem

_DEVICE_FILES = Path("/dev")
# Each takes GPU memory for its CUDA context, and one agent cannot keep more of them busy.
_MOST_ON_A_GPU_BY_DEFAULT = 3


class Share(NamedTuple):
    """What one process runs."""

    systems: list[str]
    has_agent: bool = False

    def __str__(self) -> str:
        return ", ".join(["the agent", *self.systems] if self.has_agent else self.systems)


class _Group(NamedTuple):
    """Systems that must be in one process, and the systems, models and cores that they use."""

    systems: list[str]
    uses: set[tuple[str, str]]


def share_out(
    ecosystem: Ecosystem, whole: Share, processes: int | None, *, cores: int, has_gpu: bool
) -> list[Share]:
    """At most so many shares, or else the default number. The agent's is the first."""
    on_gpu: list[list[str]] = []
    others: list[list[str]] = []
    for group in _groups(ecosystem, whole.systems, has_gpu):
        is_on_gpu = ("device", "cuda") in group.uses
        (on_gpu if is_on_gpu else others).append(group.systems)
    if processes is None:
        wanted = whole.has_agent + min(len(on_gpu), _MOST_ON_A_GPU_BY_DEFAULT) + bool(others)
        processes = min(wanted, cores) if on_gpu else 1
    if processes == 1:
        return [whole]

    count = min(processes - whole.has_agent, len(on_gpu) + len(others))
    workers = [Share([]) for _ in range(count)]
    # What is not on a GPU keeps out of the way of what is, if there is a process for each.
    for_gpu = min(len(on_gpu), count - 1 if others and count > 1 else count)
    for groups, shares in ((on_gpu, workers[:for_gpu]), (others, workers[for_gpu:] or workers)):
        for systems, share in zip(groups, cycle(shares)):
            share.systems.extend(systems)
    return [Share([], has_agent=True), *workers] if whole.has_agent else workers


def _groups(ecosystem: Ecosystem, names: Sequence[str], has_gpu: bool) -> list[_Group]:
    groups: list[_Group] = []
    for name in names:
        joined = _Group([name], _uses(ecosystem, name, has_gpu))
        # Processes can share a GPU. They cannot share the cores, which one scheduler hands out.
        unshareable = joined.uses - {("device", "cuda")}
        for group in [each for each in groups if each.uses & unshareable]:
            groups.remove(group)
            joined = _Group(group.systems + joined.systems, group.uses | joined.uses)
        groups.append(joined)
    return groups


def _uses(ecosystem: Ecosystem, name: str, has_gpu: bool) -> set[tuple[str, str]]:
    uses = set()
    for loaded in ecosystem.who_sees(name):
        uses.add(("system", loaded))
        if isinstance(system := ecosystem.served[loaded], CTranslate2System):
            automatic = "cuda" if has_gpu else "cpu"
            device = automatic if system.device == "auto" else system.device
            uses |= {("model", system.model), ("device", device)}
    return uses


def auto_finds_a_gpu(ecosystem: Ecosystem) -> bool:
    """Whether its models with `device = "auto"` will be on a GPU.

    A child finds out, since CUDA does not work in a fork of a process that has used it.
    """
    models = (each for each in ecosystem.served.values() if isinstance(each, CTranslate2System))
    if not (any(each.device == "auto" for each in models) and any(_DEVICE_FILES.glob("nvidia*"))):
        return False
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    gpus = 0
    with contextlib.suppress(BaseException):
        gpus = _usable_gpus()
    os._exit(0 if gpus else 1)


def _usable_gpus() -> int:
    """Raise without cuBLAS, for lack of which a model would fall back to the CPU."""
    # Imported late, since they are slow to load.
    import ctranslate2

    from polyvote_workers.models.runtime import load_cublas

    load_cublas()
    ctypes.CDLL("libcublas.so.12")
    return int(ctranslate2.get_cuda_device_count())
