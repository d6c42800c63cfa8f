import os
import shutil
import subprocess
import sys

import pytest
import sacrebleu

from polyvote import Translator
from polyvote._evaluation import recording
from tests.support.recordings import NOISE, record

NEWS = "sets/en-de/news"
AUDIT = ["--policy", "voting-2-audit"]


def test_its_figures_are_sacrebleus_of_what_is_served(evaluate, news):
    found = evaluate("sets", "--seed", 7, "--window", 2)
    for policy, figures in found["mean"].items():
        news.rewrite(systems=sorted(NOISE), protect=policy == "voting-2-audit")
        translator = Translator(news.path, policy=policy, seed=7, window=2)
        results = list(translator.stream(news.sources, source="en", target="de", task="en-de/news"))
        texts = [result.text for result in results]
        assert figures["bleu"] == sacrebleu.corpus_bleu(texts, [news.references]).score
        assert figures["chrf"] == sacrebleu.corpus_chrf(texts, [news.references]).score
        assert figures["decodes"] == sum(len(result.candidates) for result in results) / 40
    assert len(found["mean"]) == 4
    task = found["tasks"]["en-de/news"]
    assert list(task["systems"]) == list(NOISE)
    bleu = {name: row["bleu"] for name, row in task["baselines"].items()}
    assert sorted(bleu, key=bleu.get) == [
        *["minimum", "average", "rank-3", "rank-2", "rank-1", "ceiling"]
    ]


def test_the_table_and_the_plot_show_every_policy(cli, news, tmp_path):
    record(tmp_path / "sets/en-zh-Hant/chat", lines=12)
    policies = ["--policy", "voting-1", "--policy", "voting-2-real"]
    status, printed, progress = cli(
        "evaluate", "sets", "--runs", 3, "--jobs", 1, *policies, "--plot", "a.svg"
    )
    rows = [line.split() for line in printed.splitlines()]
    assert (status, progress.count("evaluated")) == (0, 2)
    assert [row[0] for row in rows if row and "voting" in row[0]] == policies[1::2] * 3
    assert ["mean", "of", "2", "tasks"] in rows
    assert ("tok:13a" in printed, "tok:zh" in printed, "nc:6" in printed) == (True, True, True)
    assert "voting-2-real" in (tmp_path / "a.svg").read_text()


def test_several_processes_find_what_one_does(evaluate, tmp_path):
    record(tmp_path / "sets/en-de/chat", lines=12)
    assert evaluate("sets", *AUDIT, "--jobs", 2) == evaluate("sets", *AUDIT)


def test_only_a_real_difference_is_significant(evaluate, tmp_path):
    record(tmp_path / "en-de/odd", lines=40, noise={"right": 0, "wrong": 0.6})
    for name in ("copy-1", "copy-2"):
        shutil.copy("en-de/odd/systems/wrong.txt", f"en-de/odd/systems/{name}.txt")
    record(tmp_path / "en-de/even", lines=40, noise=dict.fromkeys("abc", 0))
    tasks = evaluate("en-de", "--policy", "voting-1")["tasks"]
    assert tasks["en-de/odd"]["policies"]["voting-1"]["bleu_p"] < 0.01
    assert tasks["en-de/even"]["policies"]["voting-1"]["bleu_p"] == 1


def test_an_ecosystem_is_decoded_once_and_its_costs_are_counted(evaluate, news, monkeypatch):
    news.path.write_text(news.path.read_text() + "cost = 10\n")
    call = ["-e", news.path, "--source", f"{NEWS}/source.txt", "--policy", "voting-1"]
    call += ["--reference", f"{NEWS}/reference.txt"]
    # Treat them as models, whose outputs are worth keeping.
    monkeypatch.setattr(recording, "RecordedSystem", type(None))
    first = evaluate(*call)
    assert (first["mean"]["voting-1"]["decodes"], first["mean"]["voting-1"]["cost"]) == (5, 14)
    shutil.rmtree(f"{NEWS}/systems")
    assert evaluate(*call) == first
    assert evaluate(NEWS, "-e", news.path, "--policy", "voting-1") == first
    replayed = evaluate("recordings", "--policy", "voting-1")["tasks"]["en-de/news"]
    assert list(replayed["systems"]) == list(NOISE)


def test_the_papers_protocol_withholds_the_namesake_and_classifies_by_domain(
    evaluate, news, tmp_path
):
    shutil.copytree(NEWS, "en-de/best")
    (tmp_path / "alike.txt").write_text("\n".join(news.sources[:10]))
    (tmp_path / "unlike.txt").write_text("The patient takes two tablets a day.\n")
    written = news.path.read_text()
    for system, text in [("best", "alike"), ("good", "unlike"), ("poor", "alike")]:
        key = f'[systems.{system}]\ndomain_text = "{tmp_path / text}.txt"'
        written = written.replace(f"[systems.{system}]", key)
    news.path.write_text(written)
    task = evaluate("en-de", "-e", news.path, "--leave-one-out", *AUDIT)["tasks"]["en-de/best"]
    assert list(task["systems"]) == list(NOISE)[1:]
    assert task["baselines"]["domain-classifier"] == task["systems"]["poor"]


def test_short_tasks_take_priors_from_the_other_sets_alone(evaluate, tmp_path):
    record(
        tmp_path / "sets/en-de/chat", 40, dict(zip(NOISE, [0.9, 0.9, 0.1, 0.1, 0.1], strict=True))
    )
    call = ["sets", "--task-lines", 1, *AUDIT]
    assert evaluate(*call)["mean"]["voting-2-audit"]["decodes"] == 5
    task = evaluate(*call, "--calibrate-lines", 20)["tasks"]["en-de/news"]
    assert task["policies"]["voting-2-audit"]["decodes"] == 3
    assert task["policies"]["voting-2-audit"]["bleu"] < task["systems"]["good"]["bleu"]


def test_feedback_is_paid_for_and_comes_after_its_line(evaluate):
    shutil.copy(f"{NEWS}/systems/poor.txt", f"{NEWS}/reference.txt")
    without, last, often = (
        evaluate(NEWS, *AUDIT, *flags)["mean"]["voting-2-audit"]
        for flags in ([], ["--feedback-every", 40], ["--feedback-every", 2])
    )
    assert last["bleu"] == without["bleu"] < often["bleu"] - 30
    assert without["decodes"] <= last["decodes"] < without["decodes"] + 4.5 / 40
    # Half of the lines bring in two more systems at least, even once the leader is clear.
    assert often["decodes"] > 2


def test_a_subset_depends_on_the_seed(evaluate):
    found = [evaluate(NEWS, *AUDIT, "--subset", 3, "--seed", seed) for seed in range(3)]
    subsets = {tuple(each["tasks"]["en-de/news"]["systems"]) for each in found}
    assert {len(subset) for subset in subsets} == {3}
    assert len(subsets) > 1


def test_files_read_alike_however_they_were_saved_and_may_have_gaps(evaluate, news, tmp_path):
    for name, line in [("source", 3), ("reference", 5), ("systems/best", 7)]:
        path = tmp_path / NEWS / f"{name}.txt"
        lines = path.read_text().splitlines()
        path.write_text("\n".join([*lines[:line], "", *lines[line + 1 :]]) + "\n")
    clean = evaluate(NEWS, *AUDIT, "--feedback-every", 2)
    for nth, path in enumerate(sorted((tmp_path / NEWS).rglob("*.txt"))):
        text = "\ufeff" + path.read_text().rstrip() + "\n" * (nth % 3)
        path.write_bytes(text.replace("\n", "\r\n").encode())
    assert evaluate(NEWS, *AUDIT, "--feedback-every", 2) == clean


def test_letter_case_in_names_makes_no_difference(evaluate, tmp_path):
    clean = evaluate("sets", *AUDIT)
    (tmp_path / NEWS / "systems/fair.txt").rename(f"{NEWS}/systems/fair.TXT")
    (tmp_path / "sets/en-de").rename("sets/EN-DE")
    assert evaluate("sets", *AUDIT) == clean


def test_what_would_mislead_is_warned_of(cli, news, tmp_path):
    call = ["evaluate", NEWS, *AUDIT, "--runs", 1]
    assert "warning" not in cli(*call)[2]
    assert "scored as en:zh, and not as en:de" in cli(*call, "--to", "zh")[2]
    assert "a vote needs three" in cli(*call, "--subset", 2)[2]
    other = record(tmp_path / "other", lines=3, noise=dict.fromkeys("abc", 0))
    assert "names none of the recorded" in cli(*call, "-e", other.path)[2]
    (tmp_path / NEWS / "systems/fair.txt").rename(f"{NEWS}/systems/fair.de")
    assert "fair.de is left out" in cli(*call)[2]


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [("reference.txt", " ", "has no text"), ("source.txt", "x" * 70_000, "line 1 is over")],
    ids=["blank", "long"],
)
def test_a_set_that_cannot_be_scored_is_refused(cli, news, tmp_path, name, line, cause):
    (tmp_path / NEWS / name).write_text(f"{line}\n" * 40)
    status, _, complaint = cli("evaluate", "sets")
    assert status == 2
    assert f"{name}: {cause}" in complaint


@pytest.mark.parametrize("name", ["reference.txt", "systems/fair.txt"])
@pytest.mark.parametrize("count", [39, 41])
def test_a_file_of_another_length_is_named(cli, news, tmp_path, name, count):
    (tmp_path / NEWS / name).write_text("line\n" * count)
    message = f"error: {NEWS}/{name}: has {count} lines, but {NEWS}/source.txt has 40\n"
    assert cli("evaluate", "sets") == (2, "", message)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "task folders"),
        (["absent"], "absent: no such folder"),
        (["systems"], "holds no task folder"),
        (["."], "--from and --to"),
        (["--source", "source.txt"], "--reference"),
        ([NEWS, "--runs", 0], "--runs"),
        ([NEWS, "--window", 0], "window"),
        ([NEWS, "--plot", "a.doc"], ".png"),
        ([NEWS, "--plot", "absent/a.png"], "cannot be written"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(cli, news, arguments, cause):
    status, printed, complaint = cli("evaluate", *arguments)
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert cause in complaint


def test_decomposed_unicode_is_warned_of_and_any_locale_shows_the_table(news, tmp_path):
    reference = tmp_path / NEWS / "reference.txt"
    reference.write_text(reference.read_text().replace("\n", " u\u0308ber\n"))
    command = [sys.executable, "-m", "polyvote", "evaluate", "sets", "--runs=2", "--jobs=1", *AUDIT]
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(command, cwd=tmp_path, env=in_ascii, capture_output=True, check=True)
    assert "±" in done.stdout.decode()
    assert b"decomposed Unicode in the reference" in done.stderr
