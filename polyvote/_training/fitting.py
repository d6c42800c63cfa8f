"""The training loop: steps, validation, early stopping, and checkpoints to resume from."""

import logging
import math
import time
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from polyvote._output.files import output_to
from polyvote._training.mix import Minibatch, Mix, batches_of, epoch
from polyvote._training.network import Network
from polyvote._training.settings import Settings
from polyvote_schemas.errors import PolyvoteError, UsageError

_log = logging.getLogger("polyvote")
_WARM_UP_SHARE = 0.05
_REPORT_SECONDS = 30

# The validation loss after each number of steps. Step 0 is the model before training.
Losses = dict[int, float]


def fit(network: Network, mix: Mix, settings: Settings, checkpoint: Path) -> Losses:
    """Train the network, and leave it with the weights that had the lowest validation loss."""
    steps = sum(1 for _ in _all_batches(mix, settings))
    validation = list(batches_of(mix.validation, settings.batch_tokens))
    _log.info("up to %d steps on %s in %s", steps, network.device, network.precision)
    if checkpoint.exists():
        losses, best_weights = _restore(network, checkpoint)
        _log.info("resuming after step %d", max(losses))
    else:
        losses, best_weights = {0: network.mean_loss(validation)}, None
        _log.info("before training: validation loss %.3f", losses[0])

    steps_done = max(losses)
    remaining = islice(enumerate(_all_batches(mix, settings), 1), steps_done, None)
    reported = time.monotonic()
    for step, batch in remaining:
        rate = settings.learning_rate * rate_factor(step, steps)
        loss = network.learn(batch, rate, zlib.crc32(f"{settings.seed}:{step}".encode()))
        _refuse_divergence(loss, step)
        if time.monotonic() - reported > _REPORT_SECONDS:
            _log.info("step %d of %d: training loss %.3f", step, steps, loss)
            reported = time.monotonic()
        is_validated = step % settings.validate_every == 0 or step == steps
        if not is_validated:
            continue
        losses[step] = network.mean_loss(validation)
        _refuse_divergence(losses[step], step)
        _log.info("step %d of %d: validation loss %.3f", step, steps, losses[step])
        if best_step(losses) == step:
            best_weights = {
                name: weights.detach().to("cpu", copy=True)
                for name, weights in network.model.named_parameters()
            }
        if step == steps:
            break
        since_best = [later for later in losses if later > best_step(losses)]
        if len(since_best) >= settings.patience:
            _log.info("stopping early: nothing better since step %d", best_step(losses))
            break
        _save(network, losses, best_weights, checkpoint)
    # Tied weights are listed once, under one of their names.
    network.model.load_state_dict(best_weights, strict=False)
    return losses


def best_step(losses: Losses) -> int:
    """The step with the lowest loss. It is never 0, whose model knows nothing of the tags."""
    trained = [step for step in losses if step > 0]
    return min(trained, key=lambda step: losses[step])


def rate_factor(step: int, steps: int) -> float:
    """The share of the learning rate that a step gets.

    It rises in a line to 1, then falls in a line to just above 0 at the last step.
    """
    peak = math.ceil(steps * _WARM_UP_SHARE)
    return min(step / peak, (steps + 1 - step) / (steps + 1 - peak))


def _all_batches(mix: Mix, settings: Settings) -> Iterator[Minibatch]:
    for number in range(settings.epochs):
        yield from epoch(mix.training, settings.batch_tokens, f"{settings.seed}:{number}")


def _refuse_divergence(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise PolyvoteError(f"the loss is {loss} at step {step}; lower training.learning_rate")


def _save(network: Network, losses: Losses, best_weights: Any, checkpoint: Path) -> None:
    state = {
        "losses": losses,
        "weights": network.model.state_dict(),
        "best_weights": best_weights,
        "optimiser": network.optimiser.state_dict(),
    }
    with output_to(checkpoint) as file:
        torch.save(state, file)


def _restore(network: Network, checkpoint: Path) -> tuple[Losses, Any]:
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception as error:  # A damaged file raises errors of the zip, pickle or OS layer.
        raise UsageError(f"{checkpoint} is damaged; --restart trains afresh") from error
    network.model.load_state_dict(state["weights"])
    network.optimiser.load_state_dict(state["optimiser"])
    return state["losses"], state["best_weights"]
