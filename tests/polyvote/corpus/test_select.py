import json

import pytest

from polyvote._corpus.keywords import terms
from tests.polyvote.corpus.story import EN, JA

TEXTS = {
    "en": {
        "story": " ".join(EN),
        "related": "The library lends books. Volunteers mend its roof. The mayor came. "
        "Children read there. It closes on Monday.",
        "other": "Shares fell sharply. Bonds rose. Traders sold oil. Gold gained. Banks lost.",
    },
    "ja": {
        "story": "".join(JA),
        "related": "図書館は本を貸す。ボランティアが屋根を直す。"
        "市長が来た。楽器もある。月曜日は休みだ。",
        "other": "株価が急落した。債券は上昇した。原油が売られた。"
        "為替は安定した。銀行は損失を出した。",
    },
}


def names(result):
    assert result[0] == 0
    return [row[0] for row in result[1]]


@pytest.mark.parametrize("language", TEXTS)
def test_articles_are_chosen_by_length_and_topic(corpus, write, language):
    texts = TEXTS[language]
    write("done/story.txt", texts["story"])
    write("new/story-again.txt", texts["story"] + "\r\n")
    write("new/2017/3/4/related.txt", texts["related"])
    write("new/other.txt", texts["other"])
    write("new/long.txt", "\n".join([texts["related"]] * 4))
    call = ["select", "new", "--from", language, "--translated", "done"]
    status, [row], messages = corpus(*call)
    assert (status, row[:3]) == (0, ["new/2017/3/4/related.txt", "2017-03-04", "5"])
    assert messages == (
        "chose 1 of 4 articles (1 too short or too long, 1 on other topics, "
        "1 repeated or already translated)\n"
    )
    assert names(corpus(*call, "--threshold", 0)) == [row[0], "new/other.txt"]
    assert names(corpus(*call, "--min-sentences", 6, "--max-sentences", 20)) == ["new/long.txt"]


@pytest.mark.parametrize(
    ("period", "chosen"),
    [
        ([], "abcde"),
        (["--since", "2016", "--until", "2018"], "bcd"),
        (["--until", "2016-02"], "abc"),
        (["--since", "2016/2/29", "--until", "20160229"], "c"),
    ],
)
def test_a_period_includes_both_ends(corpus, write, period, chosen):
    days = ["2015-12-31", 20160101, "2016年2月29日", "2018-12-31T23:59:00+09:00", "2019.1.1"]
    records = [
        {"id": name, "date": day, "text": f"Text {name}.", "desk": "home"}
        for name, day in zip("abcde", days, strict=True)
    ]
    write("all.jsonl", "\n\n".join(map(json.dumps, records)))
    result = corpus("select", "all.jsonl", "--from", "en", "--min-sentences", 1, *period)
    assert names(result) == list(chosen)


def test_japanese_has_terms_without_a_dictionary():
    assert list(terms("図書館のｺｰﾋｰとＷｉＦｉ、本 2018")) == [
        "図書",
        "書館",
        "コーヒー",
        "wifi",
        "本",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new", "--since", "2018"], "01-02-2018.txt: has no date"),
        (["new", "--since", "01/02/2018"], "is not a date such as"),
        (["new", "--until", "2018-13"], "is not a date such as"),
        (["new", "--since", "2019", "--until", "2018"], "--since: is after --until"),
        (["new", "--min-sentences", "16"], "is above --max-sentences, 15"),
        (["new", "--translated", "empty"], "--translated: has no articles"),
        (["new/01-02-2018.txt"], "give a folder of text files, or JSON lines"),
        (["none"], "none: No such file"),
    ],
)
def test_select_refuses(refusal, write, arguments, cause):
    write("new/01-02-2018.txt", "Text.")
    write("empty", "")
    assert cause in refusal("select", *arguments, "--from", "en")
