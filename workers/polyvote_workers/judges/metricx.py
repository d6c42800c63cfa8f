"""The `metricx` judge: MetricX-24 (Juraska et al., 2024), with no reference, on CTranslate2.

The model is an mT5, and its estimate of the MQM penalty is one logit of the decoder's first step.
See `models/conversion/metricx.py` for how that logit is kept.
"""

import math
from collections.abc import Sequence

from polyvote_schemas.brief import Brief
from polyvote_schemas.ecosystem import MetricXJudge
from polyvote_schemas.languages import Pair
from polyvote_schemas.messages import Failure
from polyvote_workers.engines.engine import Capacity, Input, OnOutput, Outputs
from polyvote_workers.judges.judge import PORTION_LETTERS, JudgeEngine, score_of
from polyvote_workers.models.runtime import load_model

# What it was trained on, less the end token, which it is not given.
_MOST_TOKENS = 1535
_BATCH_TOKENS = {"cpu": 1024, "cuda": 8192}
_NOT_A_NUMBER = Failure(
    "bad_answer", "the model's score is not a number; try another compute_type", retryable=True
)


class MetricXEngine(JudgeEngine):
    portion_letters = PORTION_LETTERS

    def __init__(self, judge: MetricXJudge) -> None:
        self._model = model = load_model(judge)
        self.device = model.device
        tokens = judge.batch_tokens or _BATCH_TOKENS[model.device]
        self.capacity = Capacity(model.side_by_side, model.cores_each, tokens)

    def input_for(self, text: str, translation: str, pair: Pair, brief: Brief) -> Input | Failure:
        tokens = self._model.tokeniser.split_plainly(f"source: {text} candidate: {translation}")
        if len(tokens) > _MOST_TOKENS:
            # MetricX's own script cuts the end off, and then blames the translation for it.
            return Failure("too_long", f"a line and its translation are over {_MOST_TOKENS} tokens")
        return Input(pair, tuple(tokens), len(tokens))

    def decode(self, inputs: Sequence[Input], on_output: OnOutput) -> Outputs:
        sources = [list(each.content) for each in inputs]
        with self._model.turn:
            results = self._model.translator.score_batch(
                sources, [[] for _ in sources], max_input_length=0
            )
        scores = [_score(result.log_probs[0]) for result in results]
        return Outputs(scores, sum(map(len, sources)), len(sources))

    def most_tokens(self, wanted: Input) -> tuple[float, float]:
        return wanted.size, 1

    def files_state(self) -> object:
        """With the device, on which the model's precision depends."""
        return self._model.files_state, self.device


def _score(log_probability_of_the_end: float) -> float | Failure:
    """The end token's logit is 0, so its probability is 1 / (1 + exp(penalty))."""
    surprise = -log_probability_of_the_end
    if math.isnan(surprise):
        return _NOT_A_NUMBER
    is_faultless = surprise <= math.log(2)
    return score_of(0 if is_faultless else surprise + math.log1p(-math.exp(-surprise)))
