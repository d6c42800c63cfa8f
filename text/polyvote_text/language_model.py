"""py3langid's model of which language a text is in. It is loaded once, when it is first needed."""

import math
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from operator import mul
from typing import Any, NamedTuple, Protocol, cast

_LOADING = threading.Lock()


class LanguageModel(Protocol):
    """It changes no state, so threads may share it."""

    @property
    def labels(self) -> Sequence[str]: ...

    def classify(self, text: str) -> tuple[str, float]:
        """The likeliest language and its probability."""

    def rank(self, text: str) -> list[tuple[str, float]]:
        """Every language and its probability, the likeliest first."""

    def odds(self, text: str, language: str, against: str) -> float:
        """How many times likelier one is than the other, for a fraction of what `rank` costs."""


class _Column(NamedTuple):
    prior: float
    weights: Sequence[float]  # by feature


def language_model() -> LanguageModel:
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> LanguageModel:
    import numpy
    from py3langid.langid import MODEL_FILE, LanguageIdentifier, visit_counts

    class Model(LanguageIdentifier):  # type: ignore[misc]
        def _sparse_score(self, visits: Mapping[int, int], table: Any) -> Any:
            # The library's own product goes to BLAS, which may wake a thread for every core.
            features = numpy.fromiter(visits.keys(), numpy.intp, len(visits))
            counts = numpy.fromiter(visits.values(), numpy.float32, len(visits))
            rows = table.take(features, axis=0).astype(numpy.float32, copy=False)
            return numpy.einsum("f,fl->l", numpy.log1p(counts), rows) + self.nb_pc

        def odds(self, text: str, language: str, against: str) -> float:
            encoded = self._encode(text)
            visits = visit_counts(self.tk_nextmove, self._rowbase, self.tk_output, encoded)
            if not visits:
                return 1.0
            scores = _scores(columns_of(language), visits, len(encoded))
            rivals = _scores(columns_of(against), visits, len(encoded))
            best = max(scores + rivals)
            chance = sum([math.exp(score - best) for score in scores])
            rival_chance = sum([math.exp(score - best) for score in rivals])
            return chance / rival_chance if rival_chance else math.inf

    @cache
    def columns_of(label: str) -> list[_Column]:
        """One for each script in which the model knows the language."""
        return [
            _Column(float(model.nb_pc[index]), model.nb_ptc[:, index].astype(numpy.float32).data)
            for index, each in enumerate(model.nb_classes)
            if each == label
        ]

    model = Model.from_model_file(MODEL_FILE, norm_probs=True)
    return cast(LanguageModel, model)


def _scores(columns: list[_Column], visits: Mapping[int, int], size: int) -> list[float]:
    """Log-probabilities but for a constant, tempered by the text's size as the library does."""
    scores = []
    for prior, weights in columns:
        terms = map(mul, map(math.log1p, visits.values()), map(weights.__getitem__, visits))
        scores.append((prior + sum(terms)) / math.sqrt(size))
    return scores
