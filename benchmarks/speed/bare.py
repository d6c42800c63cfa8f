"""CTranslate2 alone, on the decodes that polyvote paid for.

It has every sentence from the start, sorts them by length, and makes no checks or second attempts.
Its batch size and its split of the threads are the fastest of those tried on a sample. A sample
has few large batches to share among the cores, so a whole load may be faster with larger ones.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2

from benchmarks.speed.timing import timed
from polyvote import Request, Result
from polyvote_base.ecosystem_file import load_ecosystem
from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_schemas.languages import Pair
from polyvote_text.sentences import split_sentences
from polyvote_workers.models.cache import converted_folder
from polyvote_workers.models.cores import usable_cores
from polyvote_workers.models.decoding import longest_output
from polyvote_workers.models.prompts import prompt_for
from polyvote_workers.models.runtime import load_model
from polyvote_workers.models.tokeniser import END

_BATCH_TOKENS = {"cpu": (512, 1024, 2048), "cuda": (4096, 8192, 16384, 32768)}


class Setting(NamedTuple):
    batch_tokens: int
    threads_each: int


class _Model:
    def __init__(self, system: CTranslate2System) -> None:
        self._system = system
        # The product's copy, for its tokeniser and for the device and type that it chose.
        self._loaded = loaded = load_model(system)
        self.device = loaded.device
        quantisation = "int8" if "int8" in loaded.translator.compute_type else "float32"
        self.folder = converted_folder(system.model, quantisation)
        self._prompt = prompt_for(loaded.tokeniser, Pair("en", "de"), system.tags)

    def seconds(self, texts: Sequence[str], setting: Setting) -> float:
        found = (part.strip() for text in texts for part in split_sentences(text, "en"))
        sentences = [each for each in dict.fromkeys(found) if any(map(str.isalpha, each))]
        translator = self._translator(setting.threads_each)
        self._decode(translator, ["This warms it."], setting.batch_tokens)
        return timed(partial(self._decode, translator, sentences, setting.batch_tokens))[0]

    def _translator(self, threads_each: int) -> Any:
        if self.device != "cpu" or threads_each == self._loaded.cores_each:
            return self._loaded.translator
        return ctranslate2.Translator(
            str(self.folder),
            compute_type=self._loaded.translator.compute_type,
            inter_threads=usable_cores() // threads_each,
            intra_threads=threads_each,
        )

    def _decode(self, translator: Any, sentences: list[str], batch_tokens: int) -> list[str]:
        tokeniser, prompt = self._loaded.tokeniser, self._prompt
        longest_first = sorted(map(tokeniser.encode, sentences), key=len, reverse=True)
        pending = []
        for batch in self._batches(longest_first, batch_tokens):
            pending += translator.translate_batch(
                [[*prompt.source, *tokens, END] for tokens in batch],
                [prompt.target] * len(batch) if prompt.target else None,
                beam_size=self._system.beam,
                # The product's own bound, or a model that loops would flatter it.
                max_decoding_length=longest_output(batch[0]),
                asynchronous=True,
            )
        return [tokeniser.decode(each.result().hypotheses[0]) for each in pending]

    def _batches(self, longest_first: list[list[str]], tokens: int) -> Iterator[list[list[str]]]:
        while longest_first:
            count = max(tokens // (len(self._prompt.source) + len(longest_first[0]) + 1), 1)
            yield longest_first[:count]
            longest_first = longest_first[count:]


class Bare:
    def __init__(self, ecosystem: Path, sample: Sequence[str], batch_tokens: int | None) -> None:
        self._models = {}
        for name, system in load_ecosystem(ecosystem).systems.items():
            assert isinstance(system, CTranslate2System)
            self._models[name] = _Model(system)
        largest = max(self._models.values(), key=lambda m: (m.folder / "model.bin").stat().st_size)
        sizes = [batch_tokens] if batch_tokens else _BATCH_TOKENS[largest.device]
        self.setting = _fastest_setting(largest, sample, sizes)

    def seconds(self, requests: Sequence[tuple[str, Request]], results: Sequence[Result]) -> float:
        texts: defaultdict[str, list[str]] = defaultdict(list)
        for (_, request), result in zip(requests, results, strict=True):
            for candidate in result.candidates:
                texts[candidate.system].append(request.text)
        return sum(self._models[name].seconds(texts[name], self.setting) for name in texts)


def _fastest_setting(model: _Model, sample: Sequence[str], sizes: Sequence[int]) -> Setting:
    """Try each batch size with a thread to a batch, and then the best one with more."""
    settings = [Setting(tokens, 1) for tokens in sizes]
    seconds = {setting: model.seconds(sample, setting) for setting in settings}
    best = min(seconds, key=seconds.__getitem__)
    threads = 2
    while model.device == "cpu" and threads <= usable_cores():
        setting = best._replace(threads_each=threads)
        seconds[setting] = model.seconds(sample, setting)
        threads *= 2
    return min(seconds, key=seconds.__getitem__)
