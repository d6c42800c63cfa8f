"""What is measured is what is served: warnings, confidence, references and sharing."""

import shutil
from random import Random

import pytest
import sacrebleu

from polyvote import Translator
from polyvote._evaluation import recording
from polyvote._evaluation.correlation import spearman
from tests.support.recordings import NOISE, record
from tests.support.task_folders import task_folder, write_lines

NEWS = "sets/en-de/news"
AUDIT = ["--policy", "voting-2-audit"]
REFUND = "We refunded 250 euros to your account."
RIGHT = "Wir haben 250 Euro auf Ihr Konto erstattet."
WRONG = "Wir haben 25 Euro auf Ihr Konto erstattet."


def give_confidences(news):
    random, written = Random(0), news.path.read_text()
    for name, noise in NOISE.items():
        numbers = [round((1 - noise) * random.uniform(0.7, 1), 4) for _ in news.sources]
        write_lines(news.path.parent / f"confidences/{name}.txt", numbers)
        table = f"[systems.{name}]"
        written = written.replace(table, f'{table}\nconfidences = "confidences/{name}.txt"')
    news.path.write_text(written)


def test_a_plain_fault_loses_except_in_the_papers_policies(evaluate, news, tmp_path):
    systems = {"a": [WRONG], "b": [WRONG], "c": [RIGHT]}
    folder = task_folder(tmp_path / "en-de/bank", [REFUND], [RIGHT], systems=systems)
    right = {name for name, row in evaluate(folder)["mean"].items() if row["chrf"] == 100}
    assert right == {"voting-2-audit"}
    news.rewrite(protect=False)
    assert evaluate(folder, *AUDIT, "-e", news.path)["mean"]["voting-2-audit"]["chrf"] < 100


def test_a_line_that_needs_no_system_is_scored_as_its_source(evaluate, tmp_path):
    german = "Das Paket kommt leider erst am nächsten Montag bei Ihnen an."
    systems = {name: ["Etwas ganz anderes steht in dieser Zeile.", RIGHT] for name in "abc"}
    ratings = {"a": [1, 9], "b": [2, 9], "c": [3, 9]}
    folder = tmp_path / "en-de/mixed"
    task_folder(folder, [german, REFUND], [german, RIGHT], systems=systems, ratings=ratings)
    found = evaluate(folder, *AUDIT)["mean"]["voting-2-audit"]
    assert (found["chrf"], found["rating"]) == (100, 5)


def test_confidence_and_quality_are_those_that_are_served(evaluate, news):
    news.rewrite(systems=sorted(NOISE))
    give_confidences(news)
    translator = Translator(news.path, policy="voting-2-audit")
    results = list(translator.stream(news.sources, source="en", target="de", task="en-de/news"))
    chrf = [
        sacrebleu.sentence_chrf(result.text, [reference]).score
        for result, reference in zip(results, news.references, strict=True)
    ]
    expected = spearman([result.quality for result in results], chrf)
    assert evaluate(NEWS, *AUDIT)["mean"]["voting-2-audit"]["quality_spearman"] == expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ([1, 2, 3], [1, 10, 1000], 1),
        ([1, 2, 3], [3, 2, 1], -1),
        ([1, 1, 2, 3], [1, 2, 3, 4], 0.9**0.5),
        ([1, 1], [1, 2], None),
        ([], [], None),
    ],
)
def test_spearman(one, other, expected):
    assert spearman(one, other) == pytest.approx(expected)


def test_a_recording_keeps_confidences_while_its_system_has_them(
    evaluate, news, tmp_path, monkeypatch
):
    give_confidences(news)
    call = ["-e", news.path, *AUDIT, "--source", f"{NEWS}/source.txt"]
    call += ["--reference", f"{NEWS}/reference.txt"]
    # Treat them as models, whose outputs are worth keeping.
    monkeypatch.setattr(recording, "RecordedSystem", type(None))
    first = evaluate(*call)
    kept = tmp_path / "recordings/en-de/news/confidences/best.txt"
    assert kept.read_text() == (tmp_path / NEWS / "confidences/best.txt").read_text()
    shutil.rmtree(f"{NEWS}/confidences")
    assert evaluate(*call) == first
    news.rewrite()
    evaluate(*call)
    assert not kept.exists()


def test_a_confidence_out_of_range_is_refused(cli, news, tmp_path):
    write_lines(tmp_path / NEWS / "confidences/best.txt", [0.5, -1.2, *[0.5] * 38])
    status, _, complaint = cli("evaluate", NEWS)
    assert status == 2
    assert "confidences/best.txt: line 2: a confidence is from 0 to 1" in complaint


def test_feedback_costs_nothing_where_every_system_has_answered(evaluate):
    call = [NEWS, "--policy", "voting-2-real", "--committee", 5, "--feedback-every", 1]
    assert evaluate(*call)["mean"]["voting-2-real"]["decodes"] == 5


def test_short_tasks_that_share_cost_less_but_not_under_the_papers_policies(evaluate, news):
    call = [NEWS, "--task-lines", 2]
    apart, shared = evaluate(*call)["mean"], evaluate(*call, "--share")["mean"]
    news.rewrite(share=True)
    assert evaluate(*call, "-e", news.path)["mean"] == shared
    assert evaluate(*call, "-e", news.path, "--no-share")["mean"] == apart
    assert shared.pop("voting-2-audit")["decodes"] < apart.pop("voting-2-audit")["decodes"]
    assert shared == apart


@pytest.mark.parametrize(
    ("count", "cause"), [(40, "leaves no line of en-de/news"), (3, "has no reference in 3 lines")]
)
def test_reference_lines_need_references_on_both_sides(cli, news, tmp_path, count, cause):
    write_lines(tmp_path / NEWS / "reference.txt", ["", "", "", *news.references[3:]])
    status, _, complaint = cli("evaluate", NEWS, "--reference-lines", count)
    assert status == 2
    assert cause in complaint


def test_only_the_lines_after_the_references_are_scored(evaluate, tmp_path):
    made = record(tmp_path / "en-de/chat", lines=30)
    task = evaluate("en-de", *AUDIT, "--reference-lines", 10)["tasks"]["en-de/chat"]
    expected = sacrebleu.corpus_bleu(made.outputs["good"][10:], [made.references[10:]]).score
    assert (task["lines"], task["systems"]["good"]["bleu"]) == (20, expected)
