"""A stand-in for `ctranslate2.Translator` on a GPU, which answers with a corpus's references.

A batch takes 1.5 ms for each token of its longest output, which streams overlap, and 4 µs for each
output token, which all models queue for. These costs are assumed, and not measured on a GPU.
"""

import multiprocessing
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import sentencepiece

SECONDS_A_STEP, SECONDS_A_TOKEN = 1.5e-3, 4e-6
END = "</s>"
PROMPT = "translate English to German:"


class Translation(NamedTuple):
    hypotheses: list[list[str]]
    scores: list[float]


class Scoring(NamedTuple):
    log_probs: list[float]


class Device:
    """One GPU. A model's folder is named by its number, which decides how it words its answers."""

    def __init__(self, folder: Path, pairs: Sequence[tuple[str, str]], *, differs: bool) -> None:
        self.subwords = sentencepiece.SentencePieceProcessor(str(folder / "spiece.model"))
        self.prompt = self.subwords.encode(PROMPT, out_type=str)
        self.batches: list[int] = []
        self._pairs = pairs
        self._differs = differs
        # Forks of this process queue for the same device.
        self._free_at = multiprocessing.Value("d", 0.0)

    def install(self) -> None:
        """Take the place of a GPU in CTranslate2."""
        ctranslate2.Translator = self.translator
        ctranslate2.get_cuda_device_count = lambda: 1
        ctranslate2.get_supported_compute_types = lambda *_: {"int8"}

    def translator(self, folder: str, _device: str = "cuda", **options: Any) -> "Translator":
        number = int(Path(folder).name)
        answers = {
            (*self.prompt, *self.subwords.encode(text, out_type=str), END): self._tokens(
                reference, number
            )
            for text, reference in self._pairs
        }
        return Translator(self, answers, options.get("inter_threads", 1))

    def work(self, steps: int, tokens: int) -> None:
        with self._free_at.get_lock():
            starts_at = max(self._free_at.value, time.perf_counter())
            self._free_at.value = starts_at + tokens * SECONDS_A_TOKEN
            done_at = self._free_at.value + steps * SECONDS_A_STEP
        time.sleep(max(done_at - time.perf_counter(), 0))

    def _tokens(self, reference: str, number: int) -> list[str]:
        """Equal answers make a vote cheap, so each model but the first may leave out a word."""
        words = reference.split()
        if self._differs and number and len(words) > 5:
            del words[len(words) * number // 4]
        tokens = []
        for token in self.subwords.encode(" ".join(words), out_type=str):
            if self.subwords.piece_to_id(token) != self.subwords.unk_id():
                tokens.append(token)
            elif token in "ÄÖ":
                tokens.append("<unk>")  # As T5 writes these.
        return [*tokens, END]


class Translator:
    device, compute_type = "cuda", "int8"

    def __init__(self, device: Device, answers: dict[Any, list[str]], streams: int) -> None:
        self.num_translators = streams
        self._device = device
        self._answers = answers
        self._streams = threading.Semaphore(streams)

    def translate_batch(
        self, source: list[list[str]], _prefix: object = None, **options: Any
    ) -> list[Translation]:
        """What protection has reworded has no reference, and is answered with a copy."""
        start = len(self._device.prompt)
        outputs = [self._answers.get(tuple(each)) or each[start:] or [END] for each in source]
        if options.get("disable_unk"):
            outputs = [[token for token in each if token != "<unk>"] for each in outputs]
        for batch in batches_of(source, options.get("max_batch_size", 0)):
            lengths = [len(outputs[place]) for place in batch]
            with self._streams:
                self._device.work(max(lengths), sum(lengths))
            self._device.batches.append(len(batch))
        return [Translation([list(output)], [-0.3]) for output in outputs]

    def score_batch(self, _source: object, target: list[list[str]], **_: Any) -> list[Scoring]:
        with self._streams:
            self._device.work(1, sum(map(len, target)))
        return [Scoring([-0.3] * len(tokens)) for tokens in target]


def batches_of(source: list[list[str]], most_tokens: int) -> Iterator[list[int]]:
    """The places of each batch. With a limit they are sorted by length, as CTranslate2 does."""
    places = list(range(len(source)))
    if most_tokens:
        places.sort(key=lambda place: -len(source[place]))
    while places:
        count = max(most_tokens // len(source[places[0]]), 1) if most_tokens else len(places)
        yield places[:count]
        places = places[count:]
