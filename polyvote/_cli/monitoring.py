"""One port for Prometheus's metrics, and for liveness and readiness probes."""

import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any, Protocol
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Gauge,
    Metric,
    disable_created_metrics,
    make_wsgi_app,
)
from prometheus_client.exposition import ThreadingWSGIServer
from prometheus_client.parser import text_string_to_metric_families

from polyvote_base.threads import in_background
from polyvote_schemas.errors import UsageError

LOOPBACK = "127.0.0.1"
# Well within the 10 s that Prometheus gives a scrape by default.
_FETCH_SECONDS = 2.0
_READY_NAME = "polyvote_ready"
_READY = Gauge(_READY_NAME, "1 while this process serves, as /readyz says.")


class Monitored(Protocol):
    def is_ready(self) -> bool: ...

    def is_live(self) -> bool: ...


class Monitor:
    """Answers probes for its `services`. With none, as while models load, it is live, not ready.

    Its metrics include those that other processes serve on `other_ports`.
    """

    def __init__(self, other_ports: Callable[[], Sequence[int]] | None = None) -> None:
        self.services: list[Monitored] = []
        registry = REGISTRY
        if other_ports:
            registry = CollectorRegistry()
            registry.register(_AllProcesses(other_ports))
        self._metrics = make_wsgi_app(registry)

    def is_ready(self) -> bool:
        return bool(self.services) and all(service.is_ready() for service in self.services)

    def is_live(self) -> bool:
        return all(service.is_live() for service in self.services)

    def serve(self, host: str, port: int) -> int:
        """Return the port, which for 0 is any free one."""
        disable_created_metrics()  # type: ignore[no-untyped-call]
        _READY.set_function(self.is_ready)
        try:
            server_class = _IPv6Server if ":" in host else ThreadingWSGIServer
            server = make_server(host, port, self._respond, server_class, _QuietHandler)
        except OSError as error:
            raise UsageError(f"--metrics-port: {host}:{port}: {error.strerror}") from error
        in_background(server.serve_forever)
        return server.server_port

    def _respond(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        probes = {"/livez": self.is_live, "/readyz": self.is_ready}
        path = environ["PATH_INFO"]
        if path in ("/", "/metrics"):
            page: Iterable[bytes] = self._metrics(environ, start_response)
            return page
        if path in probes:
            status = "200 OK" if probes[path]() else "503 Service Unavailable"
        else:
            status = "404 Not Found"
        start_response(status, [("Content-Type", "text/plain")])
        return [f"{status}\n".encode()]


class _AllProcesses:
    """Labels each series with its process. A sum would fall when one of them is replaced."""

    def __init__(self, other_ports: Callable[[], Sequence[int]]) -> None:
        self._other_ports = other_ports

    def collect(self) -> Iterable[Metric]:
        merged: dict[str, Metric] = {}
        of_each = [REGISTRY.collect(), *map(_fetch, self._other_ports())]
        for number, metrics in enumerate(of_each, start=1):
            for metric in metrics:
                name = metric.name
                if name == _READY_NAME:
                    # This process's own already speaks for them all.
                    merged.setdefault(name, metric)
                    continue
                family = merged.setdefault(name, Metric(name, metric.documentation, metric.type))
                for sample in metric.samples:
                    labels = sample.labels | {"process": str(number)}
                    family.samples.append(sample._replace(labels=labels))
        return merged.values()


def _fetch(port: int) -> Iterable[Metric]:
    """Nothing from a process that is being replaced, or is frozen. The probes tell of that."""
    if not port:
        return ()
    try:
        with closing(HTTPConnection(LOOPBACK, port, timeout=_FETCH_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            response = connection.getresponse()
            page = response.read().decode()
    except (OSError, HTTPException):
        return ()
    return text_string_to_metric_families(page) if response.status == 200 else ()


class _IPv6Server(ThreadingWSGIServer):
    address_family = socket.AF_INET6


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass
