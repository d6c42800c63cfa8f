"""Seeds, early stopping, resumption, and what is refused."""

import json

import filelock
import pytest

from polyvote._cli.main import run
from tests.polyvote.training.recipes import write_recipe

SMALL_STEPS = {"batch_tokens": 400, "validate_every": 2, "learning_rate": 0.003}


@pytest.fixture
def recipe(tiny, tmp_path):
    return write_recipe(tmp_path, tiny("t5").folder, **SMALL_STEPS)


def train(recipe, output, *flags):
    return run(["train", str(recipe), "-o", str(recipe.parent / output), *flags])


def weights(recipe, output):
    return (recipe.parent / output / "ctranslate2/model.bin").read_bytes()


def interrupt(recipe, output, step):
    from polyvote._training.network import Network

    learn, steps = Network.learn, iter(range(1, step + 1))

    def learn_until_stopped(*arguments):
        if next(steps) == step:
            raise KeyboardInterrupt
        return learn(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Network, "learn", learn_until_stopped)
        assert train(recipe, output) == 130


def test_a_resumed_run_gives_the_same_model_and_another_seed_does_not(recipe, capsys):
    assert train(recipe, "whole") == train(recipe, "other", "--seed", "1") == 0
    interrupt(recipe, "resumed", step=6)
    assert train(recipe, "resumed") == 0
    assert "resuming after step 4" in capsys.readouterr().err
    assert weights(recipe, "resumed") == weights(recipe, "whole") != weights(recipe, "other")
    assert not (recipe.parent / "resumed/checkpoint.pt").exists()


def test_early_stopping_keeps_the_best_step(tiny, tmp_path, monkeypatch):
    from polyvote._training.network import Network

    def train_with(losses, output):
        scripted = iter(losses)
        monkeypatch.setattr(Network, "mean_loss", lambda *_: next(scripted))
        assert train(recipe, output) == 0
        return json.loads((tmp_path / output / "training.json").read_text())

    recipe = write_recipe(tmp_path, tiny("t5").folder, epochs=9, patience=2, **SMALL_STEPS)
    record = train_with([9, 5, 6, 4, 4, 7], "soon")
    assert record["validation_losses"] == {"0": 9, "2": 5, "4": 6, "6": 4, "8": 4, "10": 7}
    assert record["kept_step"] == 6
    recipe = write_recipe(tmp_path, tiny("t5").folder, epochs=9, patience=3, **SMALL_STEPS)
    assert max(map(int, train_with([9, 5, 6, 4, 4, 7, 8], "late")["validation_losses"])) == 12
    assert weights(recipe, "late") == weights(recipe, "soon")


def test_a_finished_run_is_replaced_only_on_request(recipe, capsys):
    assert train(recipe, "model") == 0
    entries, first = capsys.readouterr().out, weights(recipe, "model")
    corpus = recipe.with_name("sea.tsv")
    corpus.write_bytes(corpus.read_bytes().replace(b"\n", b"\r\n"))
    assert train(recipe, "model") == 0
    again = capsys.readouterr()
    assert (again.out, "already trained" in again.err) == (entries, True)

    corpus.write_text(corpus.read_text() + "The dog.\tDie Garage.\n")
    assert train(recipe, "model", "--seed", "3") == 2
    assert "holds a run with different corpora.sea, seed; --restart" in capsys.readouterr().err
    whole = corpus.read_text()
    corpus.write_text("")
    assert train(recipe, "model", "--restart") == 2
    assert weights(recipe, "model") == first
    corpus.write_text(whole)
    assert train(recipe, "model", "--restart") == 0
    assert weights(recipe, "model") != first


def test_a_run_does_not_resume_with_its_tags_in_other_rows(tiny, tmp_path, capsys):
    same = {"model": tiny("t5").folder, "validate_on": ["sea"], **SMALL_STEPS}
    interrupt(write_recipe(tmp_path, corpora=["sea", "bees"], **same), "model", step=3)
    assert train(write_recipe(tmp_path, corpora=["bees", "sea"], **same), "model") == 2
    assert "different order of the corpora; --restart" in capsys.readouterr().err


def test_a_damaged_checkpoint_is_named(recipe, capsys):
    interrupt(recipe, "model", step=3)
    (recipe.parent / "model/checkpoint.pt").write_bytes(b"PK")
    assert train(recipe, "model") == 2
    assert "checkpoint.pt is damaged; --restart" in capsys.readouterr().err
    assert train(recipe, "model", "--restart") == 0


def test_a_folder_in_other_use_is_left_alone(recipe, capsys):
    assert train(recipe, ".", "--restart") == 2
    assert "holds other files" in capsys.readouterr().err
    with filelock.FileLock(recipe.parent / "busy/.lock"):
        assert train(recipe, "busy") == 2
    assert "another `polyvote train` is using it" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("written", "instead", "message"),
    [
        ("epochs = 1", "epoch = 1", "training.epoch: unknown key; did you mean 'epochs'?"),
        ("epochs = 1", "epochs = 0", "training.epochs: expected int >= 1"),
        ("epochs = 1", 'validate_on = ["see"]', "'see' is not one of the corpora: sea, bees"),
        ("epochs = 1", "max_tokens = 3", "no pair to learn from; its pairs: 49 longer than"),
        ("epochs = 1", 'model_tags = ["§"]', "training.model_tags: the model's vocabulary cannot"),
        ('model = "', 'model = "/none', "training.model: /none"),
        ('model = "', 'model = "~no-one', "~no-one"),
        ('model = "', '# "', "training.model: missing"),
        ("corpora.sea", "corpora.unk", "models keep <unk> for themselves"),
        ("sea.tsv", "see.tsv", "see.tsv: No such file"),
        ("en:de", "en:qqq", "pair: T5 is told a language by its name"),
    ],
)
def test_a_mistake_is_one_line(recipe, capsys, written, instead, message):
    recipe.write_text(recipe.read_text().replace(written, instead))
    assert train(recipe, "model") == 2
    errors = [line for line in capsys.readouterr().err.splitlines() if "Converting" not in line]
    assert len(errors) == 1
    assert message in errors[0]


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("polyvote._training.run.find_spec", lambda name: name != "torch")
    assert train(write_recipe(tmp_path, "any/model"), "model") == 2
    assert "training needs torch: pip install 'polyvote[train]'" in capsys.readouterr().err


@pytest.mark.parametrize(("has_amx", "precision"), [(True, "bfloat16"), (False, "float32")])
@pytest.mark.heavy
def test_a_cpu_trains_in_bfloat16_only_with_matrix_units(monkeypatch, has_amx, precision):
    torch = pytest.importorskip("torch", reason="training needs PyTorch")
    from polyvote._training.network import precision_on

    features = {"avx512_bf16": True, "amx_bf16": has_amx}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features, raising=False)
    assert precision_on("cpu") == precision
