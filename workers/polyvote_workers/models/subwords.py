"""Text to subwords, by whichever of the two libraries a model's files are for."""

import re
import unicodedata
from pathlib import Path
from typing import Protocol

from sentencepiece import SentencePieceProcessor

from polyvote_workers.models.files import unusable

# Both libraries apply NFKC, which would turn 10⁶ into 106 and 1½ into 11⁄2.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>", "<square>")
_STAND_IN = "\U0010fffd"  # For private use, so no vocabulary has it.
_STAND_IN_BYTES = " ".join(f"<0x{byte:02X}>" for byte in _STAND_IN.encode())


class Subwords(Protocol):
    def split(self, text: str) -> list[str]:
        """Characters that have no subword come back as themselves."""

    def __contains__(self, subword: str) -> bool:
        """Whether ordinary text is spelled with this subword, unlike a token added later."""


class _SentencePiece:
    def __init__(self, path: Path) -> None:
        self._model = SentencePieceProcessor(model_proto=path.read_bytes())
        self._unknown = self._model.piece_to_id("<unk>")

    def split(self, text: str) -> list[str]:
        subwords: list[str] = self._model.encode(text, out_type=str)
        return subwords

    def __contains__(self, subword: str) -> bool:
        return bool(self._model.piece_to_id(subword) != self._unknown)


class _TokenizerJson:
    """Transformers 5 saves T5's and NLLB's tokenisers in this form only."""

    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True
        # Training leaves its own settings for these in the file.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def split(self, text: str) -> list[str]:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return [
            text[start:end].strip() or token if token == "<unk>" else token
            for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True)
        ]

    def __contains__(self, subword: str) -> bool:
        added = self._tokenizer.get_added_tokens_decoder().values()
        return all(token.content != subword for token in added)


def split_faithfully(subwords: Subwords, text: str) -> list[str]:
    """Like `split`, but a character whose meaning NFKC would change comes back as itself."""
    if unicodedata.is_normalized("NFKC", text):
        return subwords.split(text)
    fragile = [char for char in text if char == _STAND_IN or _has_meaningful_form(char)]
    if not fragile:
        return subwords.split(text)
    masked = text.translate(dict.fromkeys(map(ord, fragile), _STAND_IN))
    spelled = " ".join(subwords.split(masked)).replace(_STAND_IN_BYTES, _STAND_IN)
    originals = iter(fragile)
    return re.sub(_STAND_IN, lambda _: next(originals), spelled).split(" ")


def _has_meaningful_form(char: str) -> bool:
    if unicodedata.category(char) == "No":
        return not unicodedata.is_normalized("NFKC", char)
    return unicodedata.decomposition(char).startswith(_MEANINGFUL_FORMS)


def load_subwords(folder: Path, sentencepiece_file: str) -> Subwords:
    for name, load in ((sentencepiece_file, _SentencePiece), ("tokenizer.json", _TokenizerJson)):
        if (folder / name).exists():
            try:
                return load(folder / name)
            except Exception as error:  # The tokenizers library raises nothing narrower.
                raise unusable(f"cannot read {folder / name}: {error}") from error
    raise unusable(f"{folder} has no {sentencepiece_file}; copy the model's tokeniser files there")
