"""py3langid's model of which language a text is in. It is loaded once, when it is first needed."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Protocol

_LOADING = threading.Lock()


class LanguageModel(Protocol):
    """It changes no state, so threads may share it."""

    @property
    def labels(self) -> Sequence[str]: ...

    def classify(self, text: str) -> tuple[str, float]:
        """The likeliest language and its probability."""

    def rank(self, text: str) -> list[tuple[str, float]]:
        """Every language and its probability, the likeliest first."""


def language_model() -> LanguageModel:
    with _LOADING:
        return _loaded()


@cache
def _loaded() -> LanguageModel:
    import numpy
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    class SingleThreaded(LanguageIdentifier):  # type: ignore[misc]
        def _sparse_score(self, visits: Mapping[int, int], table: Any) -> Any:
            # The library's own product goes to BLAS, which may wake a thread for every core.
            features = numpy.fromiter(visits.keys(), numpy.intp, len(visits))
            counts = numpy.fromiter(visits.values(), numpy.float32, len(visits))
            rows = table.take(features, axis=0).astype(numpy.float32, copy=False)
            return numpy.einsum("f,fl->l", numpy.log1p(counts), rows) + self.nb_pc

    model: LanguageModel = SingleThreaded.from_model_file(MODEL_FILE, norm_probs=True)
    return model
