"""The fields of the health reply that Node's `status` command and viewer read."""

import time

from agentmemory.common.clock import to_iso
from agentmemory.common.errors import StorageError
from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.upkeep.llm.gateway import Spend, is_paused, spend_today


def node_health(call: Call) -> tuple[Body, Body]:
    """The fields for the reply's `health`, and those for the reply itself."""
    began = time.perf_counter()
    try:
        spend, storage = spend_today(call), "ok"
    except StorageError:
        spend, storage = Spend(day=call.now.date()), "error"
    latency = round(1000 * (time.perf_counter() - began), 2)
    details = {
        **_process(),
        "connectionState": "connected" if storage == "ok" else "disconnected",
        "kvConnectivity": {"status": storage, "latencyMs": latency},
        # This server has no event loop, and no workers of Node's engine.
        "eventLoopLagMs": 0,
        "workers": [],
    }
    calls = {
        "functionId": "llm",
        "totalCalls": spend.calls,
        "successCount": max(spend.calls - spend.failures, 0),
        "failureCount": spend.failures,
    }
    failed_at = spend.last_error_at and to_iso(spend.last_error_at)
    is_open = is_paused(call, spend)
    return details, {
        "functionMetrics": [calls] if spend.calls else [],
        "circuitBreaker": {
            "state": "open" if is_open else "closed",
            "failures": spend.failures_in_a_row,
            "lastFailureAt": failed_at,
            "openedAt": failed_at if is_open else None,
        },
    }


def _process() -> Body:
    """Python has no heap of a fixed size, so its limit is the machine's memory."""
    import psutil

    process = psutil.Process()
    resident, cpu = process.memory_info().rss, process.cpu_times()
    lifetime = max(time.time() - process.create_time(), 1)
    return {
        "memory": {
            "heapUsed": resident,
            "heapTotal": psutil.virtual_memory().total,
            "rss": resident,
            "external": 0,
        },
        "cpu": {
            "userMicros": round(cpu.user * 1e6),
            "systemMicros": round(cpu.system * 1e6),
            "percent": round(100 * (cpu.user + cpu.system) / lifetime, 2),
        },
    }
