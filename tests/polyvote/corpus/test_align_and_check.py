"""The two commands that use the sentence encoder, with its real weights."""

import pytest

from polyvote._corpus.encoder import Encoder
from tests.polyvote.corpus.story import DE, EN, JA

PAIR = ["--from", "en", "--to", "de"]
FOREIGN = pytest.mark.parametrize(("language", "story", "gap"), [("de", DE, " "), ("ja", JA, "")])


@pytest.fixture(autouse=True)
def _loaded_once(encoder, monkeypatch):
    for command in ("align", "check"):
        monkeypatch.setattr(f"polyvote._cli.corpus.{command}.Encoder", lambda _: encoder)


def lines(*texts):
    return "\n".join(texts) + "\n"


@FOREIGN
def test_merged_and_dropped_lines_are_aligned(corpus, write, language, story, gap):
    source = write("a", lines(EN[0], f"{EN[1]} {EN[2]}", "", EN[3], EN[5]))
    target = write("b", lines(*story[:3], story[4], story[5]))
    status, rows, messages = corpus(
        "align", source, target, "--from", "EN", "--to", language, "--lines"
    )
    assert [row[:2] for row in rows] == [
        [EN[0], story[0]],
        [f"{EN[1]} {EN[2]}", gap.join(story[1:3])],
        [EN[5], story[5]],
    ]
    assert all(0.5 <= float(row[2]) <= 1 for row in rows)
    assert (status, messages) == (0, "made 3 pairs from 4 and 5 sentences\n")


@FOREIGN
def test_folders_of_running_text_are_aligned(corpus, write, tmp_path, language, story, gap):
    write("ours/2018/Library.en.txt", " ".join(EN[:3]).replace("two years", "two\r\nyears"))
    write(f"theirs/2018/library_{language}.TXT", "\ufeff" + gap.join(story[:3]))
    write("ours/more.en", lines(*EN[3:]))
    write(f"theirs/more.{language}", gap.join(story[3:]))
    for name in ("ours/empty.txt", "theirs/empty.txt", "ours/alone.txt", "ours/.DS_Store"):
        write(name, "")
    status, _, messages = corpus(
        "align", "ours", "theirs", "--from", "en", "--to", language, "-o", "o"
    )
    rows = [line.split("\t") for line in (tmp_path / "o").read_text().splitlines()]
    assert (status, [tuple(row[:2]) for row in rows]) == (0, list(zip(EN, story, strict=True)))
    assert "no file of the same name (1): ours/alone.txt\n" in messages


def test_the_threshold_leaves_out_weak_pairs(corpus, write):
    files = write("a", lines(*EN)), write("b", lines(*DE))
    rows = corpus("align", *files, *PAIR)[1]
    middle = sorted(float(row[2]) for row in rows)[3] - 0.0005
    stricter = corpus("align", *files, *PAIR, "--threshold", middle)[1]
    assert stricter == [row for row in rows if float(row[2]) >= middle] != rows
    unrelated = write("c", lines("Die Zinsen bleiben unverändert.", "Der Torwart hielt den Ball."))
    assert corpus("align", files[0], unrelated, *PAIR)[:2] == (0, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a/x.txt", "none"], "none: no such file or folder"),
        (["a/x.txt", "b"], "two files or two folders"),
        (["a", "b"], "no file has one of the same name"),
        (["a", "twice"], "would both be paired as 'x'"),
        (["a/x.txt", "b/latin.txt"], "latin.txt: not UTF-8"),
        (["a/x.txt", "b/shop.po"], "shop.po: is PO, not plain text"),
        (["a/x.txt", "b/long.txt", "--lines"], "has 20001 sentences"),
        (["a/x.txt", "b/long.txt", "-o", "a/x.txt"], "already an input"),
        (["a", "b", "--threshold", "50"], "not a number from 0 to 1"),
    ],
)
def test_align_refuses(refusal, write, arguments, cause):
    for name in ("a/x.txt", "twice/x.txt", "twice/x.de.txt", "b/shop.po"):
        write(name, "Yes.")
    write("b/latin.txt", "Tür".encode("latin-1"))
    write("b/long.txt", "Ja.\n" * 20_001)
    assert cause in refusal("align", *arguments, *PAIR)


def test_a_wrong_encoder_is_refused(refusal, write, monkeypatch):
    monkeypatch.setattr("polyvote._cli.corpus.check.Encoder", Encoder)
    write("model/config.json", '{"model_type": "t5"}')
    message = refusal("check", write("a.tsv", "Yes\tJa\n"), *PAIR, "--encoder", "model")
    assert "--encoder: its model_type is 't5', not one of bert" in message


@FOREIGN
def test_check_names_each_flaw(corpus, write, tmp_path, language, story, gap):
    flawed = {
        "omission": (f"{EN[0]} {EN[1]} {EN[2]}", story[0]),
        "addition": (EN[4], story[4] + gap + story[5]),
        "unrelated": (EN[1], story[5]),
        "untranslated": (EN[0], EN[0]),
        "empty": (EN[0], ""),
        "too-long": (EN[0] * 100, story[0]),
    }
    sound = [*zip(EN, story, strict=True), ("Berlin", "Berlin")]
    sources, targets = zip(*sound, *flawed.values(), strict=True)
    files = write("a", lines(*sources)), write("b", lines(*targets))
    status, rows, messages = corpus(
        "check", *files, "--from", "en", "--to", language, "--clean", "c"
    )
    assert {flaw: (source, target) for source, target, _, flaw in rows} == flawed
    clean = [tuple(line.split("\t")[:2]) for line in (tmp_path / "c").read_text().splitlines()]
    assert (status, clean) == (0, sound)
    assert messages.startswith("flagged 6 of 13 pairs (1 omission, ")


def test_marked_up_documents_are_aligned_by_their_words(corpus, write):
    page = f"<style>p {{ top: 0 }}</style><h1>{EN[0]}</h1>\n<p>{EN[1]}\n{EN[2]} <img src=a.png></p>"
    write("en/a.en.HTML", page.replace("storm", "<b>storm</b>"))
    write("de/a.de.md", f"# {DE[0]}\n\n{DE[1]} {DE[2]}\n".replace("Sturm", "[Sturm](s.md)"))
    write("en/b.srt", f"1\n00:00:01,000 --> 00:00:02,000\n<i>{EN[4]}</i>\n")
    write("de/b.txt", DE[4])
    rows = corpus("align", "en", "de", *PAIR)[1]
    assert [row[:2] for row in rows] == [[EN[n], DE[n]] for n in (0, 1, 2, 4)]


def test_progress_is_logged_where_there_is_no_terminal(corpus, write, monkeypatch):
    monkeypatch.setattr("polyvote._output.progress._SECONDS_BETWEEN_LINES", 0)
    messages = corpus("align", write("a", lines(*EN)), write("b", lines(*DE)), *PAIR)[2]
    assert "Aligning sentences: 1 of 12\n" in messages
    assert "Aligning sentences: 12 of 12\nmade 6 pairs" in messages
