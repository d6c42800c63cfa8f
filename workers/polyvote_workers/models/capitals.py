"""Supply the accented capitals that T5 writes as <unk>, as in Änderung and Öl.

Forbidding <unk> would make it say something else. It has the small letters, though, so it is asked
which of them it would rather have in that place.
"""

from polyvote_workers.models.runtime import LoadedModel
from polyvote_workers.models.tokeniser import UNKNOWN

# By target language, the letters of which T5 has only the small form.
SMALL_ONLY = {"de": "äö", "fr": "àâçèêô", "ro": "ăâșț"}
# Added to a reading's log-probability for each letter of the subword that the guess begins. The
# model is half misled by ö+nderung, which goes on as <unk>+nderung did in its training.
_BONUS_PER_LETTER = 1.0


def with_capitals(
    model: LoadedModel, letters: str, source: list[str], output: list[str]
) -> list[str]:
    """Put the likeliest capital for each <unk>, provided that all of them start a word."""
    gaps = [index for index, token in enumerate(output) if token == UNKNOWN]
    if not (letters and gaps and all(_starts_a_word(output, gap) for gap in gaps)):
        return output
    filled = [letters[0] if token == UNKNOWN else token for token in output]
    guesses = [(gap, letter) for gap in gaps for letter in letters]
    readings = [
        model.tokeniser.encode(model.tokeniser.decode([*filled[:gap], letter, *filled[gap + 1 :]]))
        for gap, letter in guesses
    ]
    with model.turn:
        results = model.translator.score_batch([source] * len(readings), readings)
    scores = {}
    for (gap, letter), result in zip(guesses, results, strict=True):
        subword = _first_subword(model, [letter, *filled[gap + 1 :]])
        scores[gap, letter] = sum(result.log_probs) + _BONUS_PER_LETTER * len(subword)
    for gap in gaps:
        filled[gap] = max(letters, key=lambda letter: scores[gap, letter]).upper()
    return filled


def _first_subword(model: LoadedModel, tokens: list[str]) -> str:
    """The first subword when the tokens are spelled afresh."""
    respelled = model.tokeniser.encode(model.tokeniser.decode(tokens))
    return next(filter(None, (model.tokeniser.decode([token]) for token in respelled)))


def _starts_a_word(tokens: list[str], index: int) -> bool:
    before, after = "".join(tokens[:index]), "".join(tokens[index + 1 :])
    return not before[-1:].isalnum() and after[:1].islower()
