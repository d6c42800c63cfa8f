"""The model that is being trained, on its device."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from polyvote._training.mix import Minibatch
from polyvote._training.settings import Settings
from polyvote_schemas.errors import UsageError

_IGNORED_LABEL = -100


class Network:
    def __init__(self, base: Path, new_tags: Mapping[str, int], settings: Settings) -> None:
        self.device = _device(settings.device)
        self.precision = precision_on(self.device, settings.precision)
        self._dropout = settings.dropout
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.model: Any = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            base, dtype=torch.float32
        )
        torch.manual_seed(settings.seed)
        start_tags(self.model, list(new_tags.values()))
        if not settings.train_embeddings:
            self.model.get_input_embeddings().requires_grad_(False)
            self.model.get_output_embeddings().requires_grad_(False)
        self.model.to(self.device)
        self._trained = [weights for weights in self.model.parameters() if weights.requires_grad]
        self.optimiser = torch.optim.AdamW(self._trained, weight_decay=0.0, fused=True)

    def learn(self, batch: Minibatch, learning_rate: float, seed: int) -> float:
        """Take one step, and give its loss.

        Dropout is seeded afresh, so a checkpoint needs no generator's state.
        """
        torch.manual_seed(seed)
        self.model.train(self._dropout)
        loss = self._loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._trained, 1.0)
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(loss.detach())

    def mean_loss(self, batches: Iterable[Minibatch]) -> float:
        """Cross-entropy for each target token."""
        self.model.eval()
        total = tokens = 0.0
        with torch.no_grad():
            for batch in batches:
                count = sum(len(example.target) for example in batch)
                total += float(self._loss(batch)) * count
                tokens += count
        return total / tokens

    def _loss(self, batch: Minibatch) -> Any:
        sources, targets = zip(*batch, strict=True)
        with torch.autocast(self.device, torch.bfloat16, enabled=self.precision == "bfloat16"):
            return self.model(
                input_ids=self._padded(sources, self.model.config.pad_token_id),
                attention_mask=self._padded([[1] * len(source) for source in sources], 0),
                labels=self._padded(targets, _IGNORED_LABEL),
                use_cache=False,
            ).loss

    def _padded(self, rows: Sequence[Sequence[int]], filler: int) -> Any:
        width = max(map(len, rows))
        padded = [list(row) + [filler] * (width - len(row)) for row in rows]
        return torch.tensor(padded, device=self.device)


def start_tags(model: Any, rows: list[int]) -> None:
    """Draw each new tag's row as far from the others as words are from each other.

    T5's spare rows are all but identical, and so are the rows that Transformers adds. A few
    thousand small steps do not move them apart, and the model cannot tell the tags apart.
    """
    if not rows:
        return
    if max(rows) >= len(model.get_input_embeddings().weight):
        model.resize_token_embeddings(max(rows) + 1, mean_resizing=False)
    with torch.no_grad():
        embeddings = model.get_input_embeddings().weight
        spread, centre = torch.std_mean(embeddings[: min(rows)], dim=0)
        embeddings[rows] = centre + spread * torch.randn(len(rows), len(centre))


def _device(wanted: str) -> str:
    if wanted != "cpu" and torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise UsageError('training.device: "cuda" needs an NVIDIA GPU; PyTorch found none')
    return "cpu"


def precision_on(device: str, wanted: str = "auto") -> str:
    """The precision to train in. `auto` is bfloat16 where the device has matrix units for it.

    Without those it is slower: 1.8 times, on a Xeon with AVX-512 alone.
    """
    if wanted != "auto":
        return wanted
    if device == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        can_tell = hasattr(torch.cpu, "get_capabilities")  # Older releases cannot.
        is_native = can_tell and torch.cpu.get_capabilities().get("amx_bf16", False)
    return "bfloat16" if is_native else "float32"
