"""How the time of everyday requests grows with the store. Part of `benchmarks.speed`."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from benchmarks.corpus import PROJECT
from benchmarks.harness import Server, alternating, milliseconds, progress, serve

_ROUNDS, _READS_A_ROUND, _EVENTS_A_ROUND = 7, 10, 50
_PAGES = ("/overview", f"/folders?project={PROJECT}", f"/observations?project={PROJECT}")
_event_numbers = itertools.count()


def growth_rows(homes: Sequence[Path], texts: Sequence[str]) -> list[tuple[str, ...]]:
    """For each request, its time in each store, and each time against the one before."""
    progress("Reading and capturing at each size")
    reads: dict[str, Callable[[Server], object]] = {
        **{page.partition("?")[0]: partial(Server.get, path=page) for page in _PAGES},
        "/context": lambda server: server.post("/context", sessionId="next", project=PROJECT),
    }
    measures = {name: partial(_mean_time, read, _READS_A_ROUND) for name, read in reads.items()}
    for route in ("/observe", "/hook"):
        measures[route] = partial(_mean_time, partial(_capture, route, texts), _EVENTS_A_ROUND)
    rows = []
    with ExitStack() as stack:
        servers = [
            stack.enter_context(serve(home, AGENTMEMORY_EMBEDDINGS="local")) for home in homes
        ]
        for server in servers:
            server.post("/search", query=texts[0], project=PROJECT)  # Has the project loaded.
            server.wait_until_idle()
        for name, measure in measures.items():
            times = alternating(measure, servers, _ROUNDS)
            steps = ", ".join(
                f"{after / before:.1f}×" for before, after in itertools.pairwise(times)
            )
            rows.append((f"`{name}`", *(f"{each:.1f} ms" for each in times), steps))
    return rows


def _mean_time(send: Callable[[Server], object], count: int, server: Server) -> float:
    total = sum(milliseconds(send, server) for _ in range(count))
    server.wait_until_idle()  # Or its embedding would slow the next server's round.
    return total / count


def _capture(route: str, texts: Sequence[str], server: Server) -> None:
    number = next(_event_numbers)
    server.post(
        route,
        hookType="post_tool_use",
        sessionId=f"live-{number // _EVENTS_A_ROUND}",
        project=PROJECT,
        cwd=f"/code/{PROJECT}",
        timestamp=datetime.now(UTC).isoformat(),
        contextLimit=10_000,
        data={
            "tool_name": "Bash",
            "tool_input": {"command": f"make step-{number}"},
            "tool_output": texts[number % len(texts)],
        },
    )
