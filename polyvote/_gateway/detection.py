"""Which language a text is in, by py3langid's model, which comes in its package."""

import contextlib
import html
import re
from collections.abc import Sequence

from polyvote._gateway.bodies import Detection
from polyvote._gateway.languages import Languages
from polyvote_schemas.languages import Pair, primary_language
from polyvote_text.html.reader import read_html
from polyvote_text.language_model import language_model
from polyvote_text.markup.errors import PastLimitError

_READ_CHARACTERS = 40_000
_SAMPLE_CHARACTERS = 1000
# Tags, addresses, mentions and placeholders say nothing of the language around them.
_NOISE = re.compile(r"<[^<>]*>|https?://[^\s<]+|@[\w.-]+|\{[ \w.]*\}|%\(\w+\)\w|\[X\d+X\]")
# A few words fit many languages, so those that the ecosystem has start ahead. Between English and
# German labels, the model errs by up to four to one.
_EXPECTED_ODDS = 20
_LISTED_ODDS = 4
_NO_LANGUAGE = "zxx"


class Detector:
    def __init__(self, languages: Languages) -> None:
        self._languages = languages
        self._model = language_model()
        self._fallback = Detection(languages.sources[0], 0.0)
        self._codes: dict[str, str] = {}
        for label in self._model.labels:
            variety = (code for code in languages.codes if primary_language(code) == label)
            if code := languages.listed_as(label) or next(variety, None):
                self._codes[label] = code

    def pair_for(
        self, texts: Sequence[str], source: str, target: str, *, is_html: bool = False
    ) -> tuple[Pair | None, Detection | None]:
        """The pair for a call, if it needs one, and what was detected if its source is `auto`."""
        if source.strip().lower() != "auto":
            return self._languages.pair_for(source, target), None
        detected = self.detect(texts, target, is_html=is_html)
        if not detected.confidence and self._languages.listed_as(target):
            # A text with no letters is the same in every language.
            return None, detected
        return self._languages.pair_for(detected.language, target), detected

    def detect(
        self, texts: Sequence[str], target: str | None = None, *, is_html: bool = False
    ) -> Detection:
        """Detect the language of the texts together, favouring those that `target` is made from.

        With no letters to go by, it is the first source, with no confidence.
        """
        expected = self._languages.sources_for(target) if target else self._languages.sources
        start = " ".join(texts)[:_READ_CHARACTERS]
        if is_html:
            # A page's styles, scripts and code would pass for English.
            with contextlib.suppress(PastLimitError):
                start = " ".join(unit.text for unit in read_html(start).units) or start
        words = _NOISE.sub(" ", start).split()
        sample = html.unescape(" ".join(words)[:_SAMPLE_CHARACTERS])
        if not any(map(str.isalpha, sample)):
            return self._fallback
        odds = {
            label: _EXPECTED_ODDS if code in expected else _LISTED_ODDS
            for label, code in self._codes.items()
        }
        weights = {
            label: probability * odds.get(label, 1)
            for label, probability in self._model.rank(sample)
            if label != _NO_LANGUAGE
        }
        best = max(weights, key=weights.__getitem__)
        confidence = round(100 * weights[best] / (sum(weights.values()) or 1), 1)
        return Detection(self._codes.get(best, best), confidence)
