"""sacrebleu's BLEU and chrF for many selections from the same candidates.

Both are sums of statistics over lines, so each candidate is counted once. sacrebleu keeps those
statistics behind underscores; a test holds the scores equal to its `corpus_score`.
"""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from polyvote_streams.voting.agreement import tokeniser_name

_RESAMPLES = 1000
# sacrebleu holds every resampled line in memory at once.
_MOST_RESAMPLED_LINES = 5_000_000


class _CountedOnce(Metric):
    _counted: dict[tuple[int, str], list[int]]
    _ref_cache: Any

    def _extract_corpus_statistics(self, hypotheses: Sequence[str], references: Any) -> Any:
        for line, text in enumerate(hypotheses):
            if (line, text) not in self._counted:
                self._counted[line, text] = self._compute_segment_statistics(
                    self._preprocess_segment(text), self._ref_cache[line]
                )
        return [self._counted[key] for key in enumerate(hypotheses)]

    def score(self, hypotheses: Sequence[str]) -> float:
        lines = self._extract_corpus_statistics(hypotheses, None)
        return float(self._compute_score_from_stats(list(map(sum, zip(*lines, strict=True)))).score)

    def line_scores(self, hypotheses: Sequence[str]) -> list[float]:
        lines = self._extract_corpus_statistics(hypotheses, None)
        return [float(self._compute_score_from_stats(line).score) for line in lines]


class _Bleu(_CountedOnce, BLEU):
    pass


class _Chrf(_CountedOnce, CHRF):
    pass


class Scorer:
    def __init__(self, reference: Sequence[str], target: str) -> None:
        self._bleu = _Bleu(tokenize=tokeniser_name(target), references=[reference])
        self._chrf = _Chrf(references=[reference])
        self._bleu._counted, self._chrf._counted = {}, {}
        self._resamples = min(_RESAMPLES, max(_MOST_RESAMPLED_LINES // len(reference), 100))

    def bleu(self, hypotheses: Sequence[str]) -> float:
        return self._bleu.score(hypotheses)

    def chrf(self, hypotheses: Sequence[str]) -> float:
        return self._chrf.score(hypotheses)

    def sentence_chrf(self, hypotheses: Sequence[str]) -> list[float]:
        return self._chrf.line_scores(hypotheses)

    def paired_bootstrap(
        self, baseline: Sequence[str], others: Sequence[Sequence[str]]
    ) -> tuple[dict[str, str], list[tuple[float, float]]]:
        """The signatures, and for each of `others` the p-values of its BLEU and its chrF."""
        named = [("", hypotheses) for hypotheses in (baseline, *others)]
        metrics: dict[str, Metric] = {"bleu": self._bleu, "chrf": self._chrf}
        test = PairedTest(named, metrics, None, test_type="bs", n_samples=self._resamples)
        signatures, columns = test()
        bleu, chrf = (
            [_p_value(columns[name], n) for n in range(len(others))] for name in signatures
        )
        written = dict(zip(metrics, map(str, signatures.values()), strict=True))
        return written, list(zip(bleu, chrf, strict=True))


def _p_value(column: list[Any], nth: int) -> float:
    baseline, other = column[0], column[nth + 1]
    # sacrebleu finds a difference of exactly zero significant.
    return 1.0 if other.score == baseline.score else float(other.p_value)
