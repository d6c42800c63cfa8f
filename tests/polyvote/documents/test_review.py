"""What tells a person where to look: the report, the summary and the metrics."""

import csv

import pytest
from prometheus_client import REGISTRY

from polyvote import Candidate, Result, Translator
from polyvote._cli.main import run
from polyvote._documents.results import apply_result, best_first
from polyvote_schemas.messages import WARNINGS
from tests.support.documents import read, record_systems

SOURCES = ["Good morning to you.", "We refunded 250 euros.", "It costs 300 euros."]
GREETING, REFUND = "Guten Morgen allerseits.", "Wir haben 25 Euro erstattet."


@pytest.fixture
def ecosystem(tmp_path):
    return record_systems(
        tmp_path,
        SOURCES,
        one=[GREETING, REFUND, "Es kostet 30 Euro."],
        two=[GREETING, REFUND, "Es kostet 300 Euro."],
        three=[GREETING, REFUND, "Der Preis beträgt 300 Euro."],
    )


@pytest.fixture
def translate(ecosystem):
    call = ["translate", ecosystem.with_name("source.lines"), "--lines", "-e", ecosystem]
    return lambda *flags: run(list(map(str, [*call, "--from", "en", "--to", "de", *flags])))


def test_the_report_is_ordered_by_quality_and_names_the_warnings(translate, tmp_path):
    assert translate("--report", tmp_path / "a.csv") == 0
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    qualities = [float(row["quality"]) for row in rows]
    assert qualities == sorted(qualities)
    by_line = {row["line"]: row for row in rows}
    assert [by_line[line]["problem"] for line in "123"] == ["", "numbers", ""]
    assert (rows[-1]["line"], by_line["3"]["system 2"]) == ("1", "one")


def test_the_summary_counts_warnings(translate, capfd):
    translate("--summary")
    *rows, last = capfd.readouterr().err.splitlines()
    warnings = {row.split()[0]: " ".join(row.split()[3:]) for row in rows[1:]}
    assert warnings == {"one": "2 numbers", "two": "1 numbers", "three": "1 numbers"}
    assert last == "results with a warning: 1 of 3"


def test_the_scope_reaches_the_requests(translate, monkeypatch, capfd):
    scopes, submit = [], Translator.submit

    def spy(self, requests):
        requests = list(requests)
        scopes.extend(request.scope for _, request in requests)
        return submit(self, requests)

    monkeypatch.setattr(Translator, "submit", spy)
    assert (translate("--scope", "ann"), scopes) == (0, ["ann"] * 3)
    assert translate("--scope", "") == translate("--scope", "x" * 65) == 2
    assert "--scope: is 1 to 64" in capfd.readouterr().err


def test_warnings_and_quality_are_counted_from_zero(ecosystem):
    def counts():
        def value(name, **labels):
            return REGISTRY.get_sample_value(f"polyvote_{name}", {"pair": "en:de", **labels})

        found = {"quality": value("quality_ratio_count")}
        for kind in ("candidate", "result"):
            for code in WARNINGS:
                found[kind, code] = value(f"{kind}_warnings_total", system="one", code=code)
        return found

    translator = Translator(ecosystem)
    before = counts()
    list(translator.stream(SOURCES, source="en", target="de"))
    risen = {key: count - before[key] for key, count in counts().items() if count != before[key]}
    assert risen == {"quality": 3, ("candidate", "numbers"): 2, ("result", "numbers"): 1}


@pytest.mark.parametrize(("offered", "used"), [(3, "plain"), (2, "warned")])
def test_a_unit_falls_back_to_an_unwarned_candidate_if_it_can(offered, used):
    def candidate(system, text, agreement, *warnings):
        return Candidate(
            system=system, text=text, agreement=agreement, warnings=warnings, expertise=0.5
        )

    candidates = (
        candidate("winner", "Lies es", 0.9),
        candidate("warned", "Lies <g1>es</g1> 2", 0.8, "numbers"),
        candidate("plain", "Lies <g1>das</g1>", 0.1),
    )
    labels = {"task": "t", "id": 0, "receipt": "0:0", "sequence": 0, "meta": None}
    won = {"text": "Lies es", "system": "winner", "agreement": 0.9, "quality": 1.0}
    result = Result(
        **labels, **won, status="ok", source="en", target="de", candidates=candidates[:offered]
    )
    found = apply_result(read("Read *it*", "markdown").units[0], result)
    assert (found.system, found.warnings) == (used, ("numbers",) if used == "warned" else ())
    assert found.quality < result.quality


def test_a_repaired_candidate_comes_after_a_whole_one():
    candidates = [
        Candidate(system="mended", text="a", agreement=0.9, expertise=0.5, repaired=True),
        Candidate(system="whole", text="b", agreement=0.1, expertise=0.5),
    ]
    assert [each.system for each in best_first(candidates)] == ["whole", "mended"]
