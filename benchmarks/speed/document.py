"""One document through the embedded runner, beside bare CTranslate2."""

from benchmarks.speed.bench import Bench
from benchmarks.speed.comparison import compare, embedded
from benchmarks.speed.timing import Measurements
from polyvote import Request


def measure(bench: Bench) -> Measurements:
    requests = [
        ("document", Request(text, "en", "de")) for text in bench.lines(bench.document_lines)
    ]
    # Three systems fill the committee, so all are asked.
    all_asked = embedded(bench.first_models(3), "voting-2-real")
    audit = embedded(bench.models, "voting-2-audit")
    figures = compare(bench, requests, {"document_all_asked": all_asked})
    return figures | compare(bench, requests, {"document_audit": audit})
