"""System combination: greedy decoding on the mean of several T5 models' probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch
import transformers

from benchmarks.papers.steps import engine_for
from polyvote._training.folder import Folder
from polyvote._training.network import precision_on
from polyvote_workers.engines.ctranslate2 import CTranslate2Engine
from polyvote_workers.models.files import read_json
from polyvote_workers.models.tokeniser import END, UNKNOWN

_BATCH = 64


class _Hypotheses(NamedTuple):
    hypotheses: list[list[str]]
    scores: list[float]  # each one's mean log-probability


def ensemble_engine(folders: Sequence[Folder], precision: str = "auto") -> CTranslate2Engine:
    """The engine with only its search replaced: splitting and retries are the single systems'."""
    engine = engine_for(folders[0].ctranslate2)
    ensemble = _Ensemble(folders, precision_on("cpu", precision))
    first = engine._decoder._model
    # The engine scores only to choose between Ä and Ö, which is left to the first model.
    translator = SimpleNamespace(
        translate_batch=ensemble.translate_batch, score_batch=first.translator.score_batch
    )
    engine._decoder._model = replace(first, translator=translator)
    return engine


class _Ensemble:
    def __init__(self, folders: Sequence[Folder], precision: str) -> None:
        load = transformers.AutoModelForSeq2SeqLM.from_pretrained
        self._models = [load(folder.transformers, dtype=precision).eval() for folder in folders]
        self._tokens = read_json(folders[0].ctranslate2 / "shared_vocabulary.json")
        self._rows = {token: row for row, token in enumerate(self._tokens)}

    def translate_batch(
        self, inputs: list[list[str]], _prefix: None, max_decoding_length: int, **options: Any
    ) -> list[_Hypotheses]:
        """As much of `ctranslate2.Translator.translate_batch` as the engine asks of T5."""
        rules = transformers.LogitsProcessorList()
        if options.get("disable_unk"):
            rules.append(transformers.SuppressTokensLogitsProcessor([self._rows[UNKNOWN]]))
        if size := options.get("no_repeat_ngram_size"):
            rules.append(transformers.NoRepeatNGramLogitsProcessor(size))
        if penalty := options.get("repetition_penalty"):
            rules.append(transformers.RepetitionPenaltyLogitsProcessor(penalty))
        order = sorted(range(len(inputs)), key=lambda index: len(inputs[index]))
        outputs: dict[int, _Hypotheses] = {}
        for start in range(0, len(order), _BATCH):
            chosen = order[start : start + _BATCH]
            found = self._search([inputs[index] for index in chosen], max_decoding_length, rules)
            outputs.update(zip(chosen, found, strict=True))
        return [outputs[index] for index in range(len(inputs))]

    @torch.inference_mode()
    def _search(self, inputs: list[list[str]], longest: int, rules: Any) -> list[_Hypotheses]:
        unknown = self._rows[UNKNOWN]
        rows = [torch.tensor([self._rows.get(token, unknown) for token in text]) for text in inputs]
        source = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        mask = source != 0  # T5's first row is both the padding and the decoder's start.
        states = [model.encoder(source, mask).last_hidden_state for model in self._models]
        caches: list[Any] = [None] * len(self._models)
        written = torch.zeros_like(source[:, :1])
        unfinished = torch.arange(len(inputs))
        outputs: list[list[str]] = [[] for _ in inputs]
        log_probabilities = torch.zeros(len(inputs))
        while len(unfinished) and written.shape[1] <= longest:
            steps = [
                model(
                    encoder_outputs=(state[unfinished],),
                    attention_mask=mask[unfinished],
                    decoder_input_ids=written[:, -1:],
                    past_key_values=cache,
                )
                for model, state, cache in zip(self._models, states, caches, strict=True)
            ]
            mean = torch.stack([step.logits[:, -1].float().softmax(-1) for step in steps]).mean(0)
            log_probability, best = rules(written, mean.log()).max(-1)
            log_probabilities[unfinished] += log_probability
            for index, row in zip(unfinished.tolist(), best.tolist(), strict=True):
                outputs[index].append(self._tokens[row])
            going = (best != self._rows[END]).nonzero()[:, 0]
            caches = [step.past_key_values for step in steps]
            if len(going) < len(unfinished):
                for cache in caches:
                    cache.batch_select_indices(going)
            written, unfinished = torch.cat([written, best[:, None]], 1)[going], unfinished[going]
        return [
            _Hypotheses([output], [total / len(output)])
            for output, total in zip(outputs, log_probabilities.tolist(), strict=True)
        ]
