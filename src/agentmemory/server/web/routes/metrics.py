"""Prometheus metrics. Labels hold operation and tenant names, never stored text."""

import time
from functools import cache

from flask import Blueprint, Response, current_app, g, request
from flask.blueprints import BlueprintSetupState
from prometheus_client import (
    CONTENT_TYPE_PLAIN_0_0_4,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from agentmemory.common.errors import ForbiddenError
from agentmemory.server.web.access import caller, tenants
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record

blueprint = Blueprint("metrics", __name__)


class _Traffic:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = Counter(
            "agentmemory_requests",
            "Requests answered.",
            ("operation", "status"),
            registry=self.registry,
        )
        self.seconds = Histogram(
            "agentmemory_request_seconds",
            "Time to answer a request.",
            ("operation",),
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5),
            registry=self.registry,
        )


@blueprint.record_once
def _count_requests(state: BlueprintSetupState) -> None:
    traffic = state.app.extensions["traffic"] = _Traffic()

    @cache
    def meters(name: str, status: int) -> tuple[Counter, Histogram]:
        return traffic.requests.labels(name, status), traffic.seconds.labels(name)

    @state.app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @state.app.after_request
    def finish(response: Response) -> Response:
        requests, seconds = meters(request.endpoint or "unknown", response.status_code)
        requests.inc()
        if started := g.get("started"):  # A refused caller never got as far as `start`.
            seconds.observe(time.perf_counter() - started)
        return response


@blueprint.get("/metrics")
def metrics() -> Response:
    if not caller().admin:
        raise ForbiddenError("Metrics cover every tenant, so they need the server's secret.")
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"agentmemory_{name}", about, ("tenant", *labels), registry=registry)

    records = gauge("records", "Records stored.", "kind")
    jobs = gauge("jobs", "Background jobs.", "state")
    size = gauge("database_bytes", "Size of the database with its log.")
    failing = gauge("storage_failing", "1 while the database cannot be used.")
    for name, workspace in list(tenants().open.items()):
        store = workspace.store
        if not (store.is_shared and store.failure):
            size.labels(name).set(store.size())
        failing.labels(name).set(store.failure is not None)
        if store.failure is None:
            for group in store.records.groups(Record, "kind", Query(states=SEARCHABLE)):
                records.labels(name, group.name).set(group.count)
            counts = store.jobs.counts(workspace.clock())
            for state in ("pending", "retrying", "failed"):
                jobs.labels(name, state).set(getattr(counts, state))
    text = generate_latest(current_app.extensions["traffic"].registry) + generate_latest(registry)
    return Response(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
