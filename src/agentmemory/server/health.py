"""Health and diagnosis. Each feature adds its own section."""

import time

from pydantic import Field

from agentmemory import __version__
from agentmemory.common.errors import StorageError
from agentmemory.compat.node.health import node_health
from agentmemory.core.extension_points import HEALTH_SECTIONS, health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.inputs import Input, StringList
from agentmemory.core.operations import Body, Reply, ok, operation
from agentmemory.core.workspace import Call

_STARTED = time.monotonic()


@health_section("jobs")
def _jobs(call: Call) -> HealthSection:
    counts = call.workspace.store.jobs.counts(call.now)
    data = {
        "pending": counts.pending,
        "retrying": counts.retrying,
        "failed": counts.failed,
        "lastError": counts.last_error,
    }
    if not counts.last_error:
        return HealthSection(data)
    message = f"{counts.failed} jobs failed and {counts.retrying} will retry. {counts.last_error}"
    return HealthSection(
        data, [HealthProblem(message, "Fix the cause. A restart retries failed jobs.")]
    )


def _storage(call: Call) -> HealthSection:
    store = call.workspace.store
    size = 0 if store.is_shared and store.failure else store.size()
    data = {"path": store.place, "bytes": size, "tenant": call.workspace.tenant}
    if not call.workspace.tenant:  # The stand-in for a tenant that does not exist.
        data |= {"path": "none yet", "bytes": 0}
    if store.failure is None:
        return HealthSection(data)
    return HealthSection(
        data, [HealthProblem(store.failure, "Writes fail until this is fixed.", "critical")]
    )


def probe_all(call: Call) -> dict[str, HealthSection]:
    sections = {}
    for name, probe in HEALTH_SECTIONS.items():
        try:
            sections[name] = probe(call)
        except StorageError as error:
            sections[name] = HealthSection(
                {}, [HealthProblem(str(error), "See the storage section.")]
            )
    # Last, so that it reports a failure that another probe ran into.
    return {**sections, "storage": _storage(call)}


def liveness(port: int) -> Body:
    return {
        "status": "ok",
        "service": "agentmemory",
        "viewerPort": port,
        "viewerSkipped": False,
        "streamsPort": port,
    }


@operation("GET /health", effect="read")
def health(call: Call, request: Input) -> Reply:
    """Report whether the server works: storage, jobs, search mode, capture and backup."""
    details, of_the_llm = node_health(call)
    sections = probe_all(call)
    problems = [
        {"section": name, "severity": item.severity, "message": item.message, "remedy": item.remedy}
        for name, section in sections.items()
        for item in section.problems
    ]
    severities = {problem["severity"] for problem in problems}
    status = next((level for level in ("critical", "degraded") if level in severities), "healthy")
    critical = status == "critical"
    body = {
        **liveness(call.settings.port),
        "status": status,
        "version": __version__,
        # Some clients stop capturing unless this says healthy, so only storage can change it.
        "health": {
            "status": "critical" if critical else "healthy",
            "uptimeSeconds": round(time.monotonic() - _STARTED),
            "alerts": [each["message"] for each in problems if each["severity"] != "notice"],
            "notes": [each["message"] for each in problems if each["severity"] == "notice"],
            **details,
        },
        **of_the_llm,
        "database": "postgresql" if call.settings.database_url else "sqlite",
        "databaseStatus": "failing" if critical else "connected",
        "problems": problems,
        **{name: section.data for name, section in sections.items()},
    }
    return Reply(body, 503 if critical else 200)


class DiagnoseInput(Input):
    categories: StringList | None = Field(None, description="Check only these sections.")


@operation("POST /diagnostics", effect="read", tools=["memory_diagnose"])
def diagnose(call: Call, request: DiagnoseInput) -> Body:
    """Check every part of the memory server. Use it when saving or recall seems not to work;
    each finding names its remedy."""
    checks: list[Body] = []
    for name, section in probe_all(call).items():
        if request.categories and name not in request.categories:
            continue
        check = {"name": name, "category": name, "fixable": False, "details": section.data}
        checks += [
            {
                **check,
                "status": "fail" if problem.severity == "critical" else "warn",
                "message": f"{problem.message} {problem.remedy}",
            }
            for problem in section.problems
        ] or [{**check, "status": "pass", "message": "No problems."}]
    statuses = [check["status"] for check in checks]
    summary = {status: statuses.count(status) for status in ("pass", "warn", "fail")}
    return ok(checks=checks, summary={**summary, "fixable": 0})
