"""Supply the accented capitals that T5 writes as <unk>, as in Änderung and Öl.

Forbidding <unk> would make it say something else. It has the small letters, though, so it is asked
which of them it would rather have in that place.
"""

from polyvote_workers.models.runtime import LoadedModel
from polyvote_workers.models.tokeniser import UNKNOWN

# By target language, the letters of which T5 has only the small form.
SMALL_ONLY = {"de": "äö", "fr": "àâçèêô", "ro": "ăâșț"}


def with_capitals(
    model: LoadedModel, letters: str, source: list[str], output: list[str]
) -> list[str]:
    """Put the likeliest capital for each <unk>, provided that all of them start a word."""
    gaps = [index for index, token in enumerate(output) if token == UNKNOWN]
    if not (letters and gaps and all(_starts_a_word(output, gap) for gap in gaps)):
        return output
    filled = [letters[0] if token == UNKNOWN else token for token in output]
    readings = [
        model.tokeniser.encode(model.tokeniser.decode([*filled[:gap], letter, *filled[gap + 1 :]]))
        for gap in gaps
        for letter in letters
    ]
    with model.turn:
        results = model.translator.score_batch([source] * len(readings), readings)
    scores = (sum(result.log_probs) for result in results)
    for gap in gaps:
        filled[gap] = max((next(scores), letter) for letter in letters)[1].upper()
    return filled


def _starts_a_word(tokens: list[str], index: int) -> bool:
    before, after = "".join(tokens[:index]), "".join(tokens[index + 1 :])
    return not before[-1:].isalnum() and after[:1].islower()
