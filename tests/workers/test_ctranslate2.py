"""The engine with real t5-small weights."""

import json
import operator
import shutil
import subprocess
import sys
from unittest.mock import MagicMock

import ctranslate2
import pytest
from prometheus_client import REGISTRY

from polyvote_schemas.errors import EcosystemError
from polyvote_schemas.languages import Pair
from polyvote_text.numbers import in_words
from polyvote_workers.engines.ctranslate2 import CTranslate2Engine
from polyvote_workers.loaded_system import load_system
from polyvote_workers.models import runtime
from polyvote_workers.models.cache import converted_folder
from polyvote_workers.models.runtime import load_model
from polyvote_workers.models.tokeniser import shared_tokeniser
from tests.support.careless import answers, outcomes
from tests.support.programs import require
from tests.workers.systems import T5_SMALL, system


@pytest.fixture(scope="module")
def engine():
    return CTranslate2Engine(system(T5_SMALL))


def test_the_checks_tables_are_loaded_with_the_model():
    in_words._lexicon.cache_clear()
    load_system("tested", system(T5_SMALL))
    assert in_words._lexicon.cache_info().currsize == 2


def tokens_counted():
    sides = ({"system": "tested", "side": side} for side in ("source", "target"))
    return [REGISTRY.get_sample_value("polyvote_worker_tokens_total", side) or 0 for side in sides]


def translated(engine, text):
    [outcome] = outcomes(engine, [text])
    return outcome


def test_texts_come_back_in_order_with_their_layout(engine):
    texts = ["  The house is small. The dog is old.\r\n\r\n\tThe sky is blue!\n", "", "Thank you."]
    before = tokens_counted()
    assert outcomes(engine, texts) == [
        "  Das Haus ist klein. Der Hund ist alt.\r\n\r\n\tDer Himmel ist blau!\n",
        "",
        "Vielen Dank.",
    ]
    read, written = map(operator.sub, tokens_counted(), before)
    assert read > written > 15
    assert engine.device == "cpu"


def test_it_is_surer_of_plain_language_than_of_a_jumble(engine):
    texts = ["The house is small.", "Whilst yonder gubbins flummox hither of."]
    plain, jumble = answers(engine, texts)
    assert 0 < jumble.confidence < plain.confidence <= 1


def test_what_has_no_letter_that_the_model_knows_costs_no_decode(engine):
    texts = ["", " \n ", "12.5 %", "---", "😀", "今日は晴れです。"]
    before = tokens_counted()
    assert (outcomes(engine, texts), tokens_counted()) == (texts, before)


def test_a_sentence_past_the_limit_is_translated_to_its_end(engine):
    days = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    places = ["Paris", "London", "Berlin", "Madrid", "Dublin", "Oslo", "Boston"]
    clauses = [
        f"on {day} the old teacher took the early train to {place} with {n} of her best students "
        "and visited a small museum near the river"
        for n, (day, place) in enumerate(zip(days, places, strict=True), 20)
    ]
    german = translated(engine, "; ".join(clauses) + ".")
    assert "Paris" in german
    assert "Boston" in german


def test_a_short_text_is_not_repeated(engine):
    assert translated(engine, "Menu") == "Menü"


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I love it 😀 very much.", "😀"),
        ("Hello {name}, how are you?", "{name}"),
        ("Use </s> and <extra_id_0> here.", "</s>"),
        ("The doctors asked for changes.", "Die"),
    ],
)
def test_no_unknown_token_reaches_the_user(engine, text, kept):
    german = translated(engine, text)
    assert kept in german
    assert "<unk>" not in german
    assert "⁇" not in german


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The amendments cost ¥5.", "¥5"),
        ("The oil costs ~5 euros.", "~5"),
        ("It costs 10⁶ euros.", "10⁶"),
        ("Add 1½ cups of milk.", "1½"),
        ("The flat has 50 m² of space.", "m²"),
        ("The temperature is < 5 degrees in Austria.", "< 5"),
        ("The ticket costs ₹500.", "₹500"),
        ("Mr Muñoz lives in Austria.", "Muñoz"),
    ],
)
def test_an_unspellable_character_is_kept_in_its_place_or_the_text_fails(engine, text, kept):
    outcome = translated(engine, text)
    if isinstance(outcome, str):
        assert kept in outcome
    else:
        assert (outcome.code, outcome.retryable) == ("unspellable", False)


@pytest.mark.parametrize(
    "kept", ["https://example.com/Docs.Index?Page=1", "ASP.NET", "System.Console.WriteLine"]
)
def test_no_space_gets_into_an_identifier(engine, kept):
    assert kept in translated(engine, f"Please use {kept} for this.")


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("The amendments were adopted.", "Änderungsanträge"),
        ("The oil is hot.", "Öl"),
        ("The doctors live in Austria.", "Ärzte leben in Österreich"),
        ("Egypt is hot.", "Ägypten"),
    ],
)
def test_a_capital_that_the_model_lacks_is_supplied(engine, text, word):
    assert word in translated(engine, text)


def test_a_url_past_the_limit_is_copied(engine):
    url = "https://example.com/" + "/".join(f"Page{n}.Html" for n in range(60))
    assert f" {url} " in translated(engine, f"Please open {url} in the morning.")


def test_the_pair_chooses_the_language():
    engine = CTranslate2Engine(system(T5_SMALL, "en-GB:fr"))
    french = outcomes(engine, ["The house is small."], Pair("en-GB", "fr"))
    assert french == ["La maison est petite."]
    assert translated(engine, "The house is small.").code == "unsupported_pair"


def test_models_with_one_vocabulary_share_a_tokeniser_and_no_others_do(tmp_path):
    original = converted_folder(T5_SMALL, "int8")
    copy = shutil.copytree(original, tmp_path / "copy", ignore=shutil.ignore_patterns("*.bin"))
    tokeniser = shared_tokeniser(original)
    assert shared_tokeniser(copy) is tokeniser
    vocabulary = copy / "shared_vocabulary.json"
    vocabulary.write_text(json.dumps(json.loads(vocabulary.read_text())[:1000]))
    assert shared_tokeniser(copy) is not tokeniser


def test_systems_share_weights():
    plain = load_model(system(T5_SMALL))
    assert load_model(system(T5_SMALL, beam=4, tags=("news",))) is plain


@pytest.mark.parametrize(
    ("threads", "batches", "each"), [(1, 1, 1), (2, 2, 1), (7, 7, 1), (8, 4, 2), (64, 16, 4)]
)
def test_cores_go_to_separate_batches_first(threads, batches, each):
    assert runtime.share_out(threads) == (batches, each)


def test_systems_take_turns_only_when_threads_share_a_batch_on_every_core(monkeypatch):
    monkeypatch.setattr(runtime, "_loaded", {})
    monkeypatch.setattr(runtime, "usable_cores", lambda: 8)
    monkeypatch.setattr(ctranslate2, "Translator", MagicMock())
    plain = load_model(system(T5_SMALL))
    assert load_model(system(T5_SMALL, compute_type="int8_float32")).turn is plain.turn
    assert load_model(system(T5_SMALL, threads=8)).turn is not plain.turn


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"compute_type": "float16"}, "compute_type: this CPU cannot run float16"),
        ({"device": "cuda"}, 'device: "cuda" needs an NVIDIA GPU'),
        ({"tags": ("{legal}",)}, "tags: the model's vocabulary cannot spell '{legal}'"),
        ({"pair": "en:qqq"}, "pairs: T5 is told a language by its name, and 'qqq' has none"),
    ],
)
def test_a_bad_setting_is_refused_at_load(monkeypatch, keys, message):
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 0)
    with pytest.raises(EcosystemError) as raised:
        CTranslate2Engine(system(T5_SMALL, **keys))
    assert str(raised.value).startswith(message)


@pytest.fixture
def gpu_without_cublas(monkeypatch):
    real = ctranslate2.Translator

    class Unusable:
        num_translators = 1

        def translate_batch(self, source, *_, **__):
            # As CTranslate2 does, it decodes nothing for a source that is only the end token.
            if any(set(tokens) - {"</s>"} for tokens in source):
                raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")

    def translator(folder, device, **options):
        return Unusable() if device == "cuda" else real(folder, device, **options)

    monkeypatch.setattr(ctranslate2, "Translator", translator)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    types = {"cpu": {"int8"}, "cuda": {"int8", "int8_float16"}}
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", lambda device, _: types[device])


@pytest.mark.usefixtures("gpu_without_cublas")
def test_a_gpu_that_cannot_decode_shows_at_load(caplog):
    loaded = load_system("fallen", system(T5_SMALL, device="auto", compute_type="int8"))
    assert loaded.device == "cpu"
    assert REGISTRY.get_sample_value("polyvote_worker_off_gpu", {"system": "fallen"}) == 1
    assert "libcublas.so.12" in caplog.text
    with pytest.raises(EcosystemError, match=r"^device: .*libcublas"):
        CTranslate2Engine(system(T5_SMALL, device="cuda", compute_type="int8"))
    with pytest.raises(EcosystemError, match=r"^device_index: no GPU 1"):
        CTranslate2Engine(system(T5_SMALL, device="auto", device_index=(0, 1)))


@pytest.mark.usefixtures("gpu_without_cublas")
def test_a_fallback_that_fails_too_gives_the_gpus_error():
    with pytest.raises(EcosystemError, match=r"^device: .*libcublas.*cuda extra.*nor can the CPU"):
        load_model(system(T5_SMALL, device="auto", compute_type="int8_float16"))


def test_the_first_decode_has_a_source_that_ctranslate2_does_not_skip(monkeypatch):
    real, results = ctranslate2.Translator, []

    class Watched(real):
        def translate_batch(self, *arguments, **options):
            results.extend(super().translate_batch(*arguments, **options, return_scores=True))

    monkeypatch.setattr(runtime, "_loaded", {})
    monkeypatch.setattr(ctranslate2, "Translator", Watched)
    load_model(system(T5_SMALL))
    assert {result.scores[0] < 0 for result in results} == {True}


def test_the_cuda_extras_cublas_is_found_by_its_name(tmp_path):
    require("cc")
    info = tmp_path / "nvidia_cublas_cu12-12.8.dist-info"
    info.mkdir()
    names = "libcublasLt.so.12", "libcublas.so.12"
    (info / "METADATA").write_text("Name: nvidia-cublas-cu12\n")
    (info / "RECORD").write_text("".join(f"{name},,\n" for name in names))
    for name in names:
        build = "cc", "-shared", "-xc", "/dev/null", f"-Wl,-soname,{name}", "-o", tmp_path / name
        subprocess.run(build, check=True)
    program = (
        f"import ctypes, sys; sys.path.insert(0, {str(tmp_path)!r})\n"
        "from polyvote_workers.models.runtime import load_cublas\n"
        "load_cublas(); ctypes.CDLL('libcublas.so.12'); print(open('/proc/self/maps').read())"
    )
    mapped = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert f"{tmp_path}/libcublas.so.12" in mapped


@pytest.mark.skipif(not ctranslate2.get_cuda_device_count(), reason="there is no GPU")
def test_the_gpu_translates():
    engine = CTranslate2Engine(system(T5_SMALL, device="cuda"))
    assert engine.device == "cuda"
    assert translated(engine, "The house is small.") == "Das Haus ist klein."


@pytest.mark.usefixtures("engine")
def test_serving_imports_neither_pytorch_nor_transformers_nor_the_hub_client():
    program = f"""
import sys
from polyvote_schemas.ecosystem import CTranslate2System
from polyvote_workers.engines.ctranslate2 import CTranslate2Engine
CTranslate2Engine(CTranslate2System(model="{T5_SMALL}", pairs=("en:de",), device="cpu"))
print(sys.modules.keys() & {{"torch", "transformers", "huggingface_hub"}})
"""
    child = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (child.stdout, child.stderr) == ("set()\n", "")
