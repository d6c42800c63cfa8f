import numpy as np
import pytest

from polyvote._corpus.defaults import DEFAULT_ENCODER
from polyvote._corpus.encoder import unit_rows
from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_schemas.errors import EcosystemError
from polyvote_workers.loaded_system import load_system
from tests.polyvote.corpus.story import DE, EN, JA


def test_it_agrees_with_transformers(encoder):
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    transformers = pytest.importorskip("transformers", reason="needs Transformers")
    from huggingface_hub import hf_hub_download

    texts = [*EN, *DE, *JA]
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_file=hf_hub_download(DEFAULT_ENCODER, "tokenizer.json"), pad_token="<pad>"
    )
    inputs = tokeniser(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        states = transformers.BertModel.from_pretrained(DEFAULT_ENCODER)(**inputs).last_hidden_state
    expected = unit_rows((states * inputs["attention_mask"][..., None]).sum(1).numpy())
    assert (encoder.encode(texts).directions() * expected).sum(axis=1).min() > 0.99


def test_a_long_text_is_encoded_whole_and_in_order(encoder):
    long, _, empty = encoder.token_vectors([" ".join(EN * 8 + JA), "Yes.", ""])
    assert len(long) == encoder.encode(EN * 8 + JA).lengths.sum() > 512
    assert len(empty) == 0
    ending = unit_rows(long[-5:].sum(axis=0, keepdims=True))
    assert np.argmax(encoder.encode(JA).directions() @ ending[0]) == len(JA) - 1


def test_the_encoder_is_no_translation_system(encoder):
    with pytest.raises(EcosystemError, match=r"systems\.a\.model: "):
        load_system("a", CTranslate2System(model=DEFAULT_ENCODER, pairs=("en:de",)))
