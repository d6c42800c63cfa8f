"""The dashboard for whoever runs the pipeline: latency, flow, failures, workers and the bill."""

from grafana_foundation_sdk.models.dashboard import Dashboard

from ops.grafana.generator.layout import SHARE, Panel, assemble, bars, over_time
from ops.grafana.generator.promql import JOB, Series, ratio

_ALL = Series()


def dashboard() -> Dashboard:
    sections = {
        "Latency and flow": _flow(),
        "Failures": _failures(),
        "Workers": _workers(),
        "The bill": _bill(),
    }
    return assemble("pipeline", sections)


def _flow() -> list[list[Panel]]:
    quantiles = {"median": 0.5, "95th percentile": 0.95, "99th percentile": 0.99}
    latency = over_time(
        "Latency",
        "From reading a request to delivering its result. Time unread in Kafka is not included.",
        {name: _ALL.quantile(q, "request_duration_seconds") for name, q in quantiles.items()},
        "s",
    )
    results = over_time(
        "Results a second", "By status.", {"{{status}}": _ALL.rise("requests_total", "status")}
    )
    backlog = over_time(
        "Backlog",
        "Requests that are read and have no result yet.",
        {"requests": _ALL.level("backlog_requests")},
    )
    lag = over_time(
        "Consumer lag",
        "Records that the agents have not read.",
        {"{{topic}}": _ALL.level("consumer_lag_records", "topic")},
    )
    tasks = over_time(
        "Tasks",
        "An active task has requests in flight. An idle one is kept until it expires.",
        {"{{state}}": _ALL.level("tasks", "state")},
    )
    return [[latency, results], [backlog, lag, tasks]]


def _failures() -> list[list[Panel]]:
    # An alert that no agent runs may have no job to name.
    firing = 'ALERTS{alertname=~"Polyvote.+", alertstate="firing", job=~"$job|"}'
    alerts = over_time(
        "Alerts firing",
        "docs/monitoring.md says what to do about each.",
        {"{{alertname}}": f"count by (alertname) ({firing}) or on () vector(0)"},
    )
    failed = over_time(
        "Failed requests a second",
        "By error code.",
        {"{{code}}": _ALL.where('status="failed"').rise("requests_total", "code")},
    )
    rejected = over_time(
        "Rejected records a second",
        "Records that could not be read as requests, by reason.",
        {"{{reason}}": _ALL.rise("rejected_total", "reason")},
    )
    replacements = over_time(
        "Replacements a second",
        "Committee seats given up because a system erred or was silent.",
        {"{{system}} {{cause}}": _ALL.rise("replacements_total", "system, cause")},
    )
    resting, silent = (
        over_time(title, meaning, {"{{system}}": f"max by (system) ({_ALL.named(gauge)})"})
        for title, meaning, gauge in [
            ("Resting systems", "1 while any agent passes a system over.", "system_resting"),
            ("Silent systems", "1 while any agent hears no worker of a system.", "system_silent"),
        ]
    )
    held = over_time(
        "Held requests",
        "Requests that wait because every system that could serve them is down.",
        {"{{pair}}": _ALL.level("held_requests", "pair")},
    )
    longest_hold = over_time(
        "Longest hold",
        "When it reaches hold_seconds, the requests fail.",
        {"{{pair}}": f"max by (pair) ({_ALL.named('held_seconds')})"},
        "s",
    )
    return [[alerts, failed, rejected], [replacements, resting, silent], [held, longest_hold]]


def _workers() -> list[list[Panel]]:
    seconds = "worker_decode_duration_seconds"
    busy = over_time(
        "Busy workers",
        "Seconds of decoding a second. Near the system's number of workers, add one.",
        {"{{system}}": _ALL.rise(f"{seconds}_sum", "system")},
    )
    decode_time = over_time(
        "Decode time",
        "The 95th percentile of the time for one batch.",
        {"{{system}}": _ALL.quantile(0.95, seconds, "system")},
        "s",
    )
    batch = over_time(
        "Batch size",
        "The mean number of texts in a batch.",
        {"{{system}}": _ALL.mean("worker_batch_texts", "system")},
    )
    devices = bars(
        "Workers by device",
        "How many workers have each system loaded, and where.",
        {"{{system}} on {{device}}": _ALL.level("worker_device_info", "system, device")},
    )
    tokens = over_time(
        "Tokens a second",
        "Read (source) and written (target).",
        {"{{system}} {{side}}": _ALL.rise("worker_tokens_total", "system, side")},
    )
    errors = over_time(
        "Errors a second",
        "Texts that got no translation from a system.",
        {"{{system}}": _ALL.rise("worker_errors_total", "system")},
    )
    memory = over_time(
        "Memory",
        "Resident memory of each agent and worker, on Linux. A GPU's memory is not included.",
        {"{{instance}}": f"sum by (instance) (process_resident_memory_bytes{{{JOB}}})"},
        "bytes",
    )
    quarantined = over_time(
        "Quarantined jobs",
        "Jobs that each running worker has refused, because their text killed or hung a worker.",
        {"{{system}}": _ALL.level("worker_quarantined_total", "system")},
    )
    return [[busy, decode_time, batch, quarantined], [devices, tokens, errors, memory]]


def _bill() -> list[list[Panel]]:
    # Every replica knows what all have spent, so these are not summed.
    spent, budget = (
        f"max by (system) ({_ALL.named(gauge)})"
        for gauge in ("worker_spent_today", "worker_budget_per_day")
    )
    against_budget = over_time(
        "Spent today",
        "Since 00:00 UTC, in the currency of the prices, and the budget that stops it.",
        {"{{system}}": spent, "{{system}} budget": budget},
    )
    used = bars(
        "Share of the budget spent",
        "At 100%, a system is not asked again before 00:00 UTC.",
        {"{{system}}": ratio(spent, budget)},
        SHARE,
    )
    calls = over_time(
        "Calls a second",
        "Calls to a service, or texts that a worker decoded itself. Cache hits are no calls.",
        {"{{system}}": _ALL.rise("worker_calls_total", "system")},
    )
    return [[against_budget, used, calls]]
