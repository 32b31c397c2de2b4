"""PostgreSQL against SQLite. `python -m benchmarks.team [capture] [recall] [scale]`.

It starts a PostgreSQL of its own, as the tests do, with every commit flushed to the disk.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

import psutil

from agentmemory.providers.local import DEFAULT_MODEL, load_local_model
from agentmemory.search.embedder import Embedder
from agentmemory.store.postgres.indexes.keywords import place_of
from benchmarks.capture import Event, events_in
from benchmarks.corpus import PROJECT, Corpus
from benchmarks.datasets import NAMES, data_folder, read_set, search_recall, store_docs
from benchmarks.harness import (
    Client,
    Server,
    environment_for,
    machine,
    milliseconds,
    print_table,
    progress,
    serve,
)
from tests.support.postgres import Postgres, execute

_SCHEMA = "agentmemory_default"
_EVENTS_A_TURN = 200
_PROJECT_SIZE = 5000
_PROJECTS_AT_WORK = 5
_QUERIES = 80

# Each gives project number {n} a copy of the first {last} records.
_COPIES = """
SET search_path = {schema};
INSERT INTO records SELECT seq + {n} * {last}, rank, time, expires_at, state, kind, id || '-{n}',
    scope, key || '-{n}', '{project}', agent_id, session_id || '-{n}', type, status, tags,
    (value::jsonb || jsonb_strip_nulls(jsonb_build_object(
        'id', id || '-{n}', 'project', '{project}', 'sessionId', session_id || '-{n}')))::text
    FROM records WHERE seq <= {last} AND kind IN ('observation', 'memory');
INSERT INTO keywords SELECT c.seq, k.time,
    CASE kind WHEN 'observation' THEN '{captured}' ELSE '{saved}' END, terms
    FROM records c JOIN keywords k ON k.seq = c.seq - {n} * {last} WHERE c.seq > {n} * {last};
INSERT INTO vectors SELECT c.seq, model, c.project, signs, vector
    FROM records c JOIN vectors v ON v.seq = c.seq - {n} * {last} WHERE c.seq > {n} * {last};
UPDATE changes SET last_seq = ({n} + 1) * {last}
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["capture", "recall", "scale"])
    parser.add_argument("--transcripts", nargs="+", type=Path, default=[], help="for capture")
    parser.add_argument("--events", type=int, default=2400)
    parser.add_argument("--records", type=int, default=100_000, help="the smaller size")
    arguments = parser.parse_args()
    if "capture" in arguments.parts and not arguments.transcripts:
        parser.error("capture needs --transcripts, folders of agents' transcripts")
    options = ("shared_buffers=1GB", "max_wal_size=4GB", "maintenance_work_mem=512MB")
    with tempfile.TemporaryDirectory() as folder, closing(Postgres(options)) as postgres:
        if "capture" in arguments.parts:
            events = list(islice(events_in(arguments.transcripts), arguments.events))
            capture(Path(folder) / "capture", postgres, events)
        if "recall" in arguments.parts:
            recall(Path(folder) / "recall", postgres)
        if "scale" in arguments.parts:
            scale(Path(folder) / "scale", postgres, arguments.records)
        ((version,),) = execute(postgres.url(), "SHOW server_version")
    print(f"\n{machine()}, PostgreSQL {version} on the same machine")


def capture(folder: Path, postgres: Postgres, events: list[Event]) -> None:
    """In turns, so that a slow spell of the machine hits all. The first turn only warms up."""
    alone, shared, other = (postgres.new_database() for _ in range(3))
    subjects = {
        "SQLite, 1 client": ([None], 1),
        "PostgreSQL, 1 client": ([alone], 1),
        "SQLite, 4 clients": ([None], 4),
        "PostgreSQL, 4 clients": ([other], 4),
        "PostgreSQL, 4 clients on 2 servers": ([shared, shared], 4),
    }
    wall, own, its = (dict.fromkeys(subjects, 0.0) for _ in range(3))
    with ExitStack() as stack:
        servers = {
            name: [
                stack.enter_context(_serve(folder / f"{name} {n}", url, "off"))
                for n, url in enumerate(urls)
            ]
            for name, (urls, _) in subjects.items()
        }
        empty = servers["PostgreSQL, 1 client"][0].get("/health")["storage"]["bytes"]
        for start in range(0, len(events), _EVENTS_A_TURN):
            for name, (_, clients) in subjects.items():
                before = _clocks(servers[name], postgres)
                _send(servers[name], clients, events[start : start + _EVENTS_A_TURN])
                after = _clocks(servers[name], postgres)
                for total, began, ended in zip((wall, own, its), before, after, strict=True):
                    total[name] += ended - began if start else 0
        grown = servers["PostgreSQL, 1 client"][0].get("/health")["storage"]["bytes"] - empty
    count = len(events) - _EVENTS_A_TURN
    on_sqlite = {1: wall["SQLite, 1 client"], 4: wall["SQLite, 4 clients"]}
    print_table(
        [f"{count:,} real events", "Rate", "Of SQLite's", "Servers' processor", "PostgreSQL's"],
        [
            (
                name,
                f"{count / wall[name]:.0f}/s",
                f"{on_sqlite[clients] / wall[name]:.2f}",
                f"{1000 * own[name] / count:.2f} ms",
                f"{1000 * its[name] / count:.2f} ms" if urls[0] else "",
            )
            for name, (urls, clients) in subjects.items()
        ],
    )
    print(
        f"\nAn event takes {grown / len(events) / 1000:.1f} KB in PostgreSQL, without its vector."
    )


def _clocks(servers: Sequence[Server], postgres: Postgres) -> tuple[float, float, float]:
    main = psutil.Process(int((postgres.folder / "data/postmaster.pid").read_text().split()[0]))
    database = sum(main.cpu_times()[:4]) + sum(sum(p.cpu_times()[:2]) for p in main.children())
    return time.perf_counter(), sum(each.processor_seconds() for each in servers), database


def _send(servers: Sequence[Server], clients: int, events: list[Event]) -> None:
    def send(number: int) -> None:
        with closing(Client(servers[number % len(servers)].port)) as client:
            for event in events[number::clients]:
                client.post("/observe", **event)

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, range(clients)))


def recall(home: Path, postgres: Postgres) -> None:
    """The sets are embedded once, in SQLite, and moved."""
    sets = {name: read_set(data_folder() / name) for name in NAMES}
    docs = [doc for its_docs, _ in sets.values() for doc in its_docs]
    rows = []

    def add_row(title: str, server: Server) -> None:
        progress(f"Searching in {title}")
        row = [title]
        for _, questions in sets.values():
            found = []
            for group in dict.fromkeys(each.group for each in questions):
                asked = [each for each in questions if each.group == group]
                search_recall(server.post, asked[0], stored)  # Has the project loaded.
                server.wait_until_idle()
                found += [search_recall(server.post, each, stored) for each in asked]
            row.append(f"{100 * statistics.mean(found):.1f}")
        rows.append(row)

    with _serve(home, None, "local") as server:
        progress(f"Storing and embedding {len(docs)} docs")
        stored = store_docs(server.post, docs)
        server.wait_until_idle()
        add_row("SQLite", server)
    url = _move(home, "postgres", postgres.new_database())
    with _serve(home, url, "local") as server:
        add_row("PostgreSQL", server)
    with _serve(home, url, "local", AGENTMEMORY_INDEX_MB="0.01") as server:
        add_row("PostgreSQL, from its own indexes alone", server)
    print_table(["Recall@10, percent", *sets], rows)


def scale(folder: Path, postgres: Postgres, size: int) -> None:
    sets = [read_set(data_folder() / name) for name in NAMES]
    queries = random.Random(1).sample([q.text for _, each in sets for q in each], _QUERIES)
    embedder = Embedder(load_local_model(DEFAULT_MODEL))
    corpus = Corpus([doc.text for docs, _ in sets for doc in docs], _PROJECT_SIZE, embedder)
    with _serve(folder / "first", None, "off") as server:
        server.wait_until_idle()  # Or the records would be taken for an older release's.
    corpus.write(folder / "first", range(_PROJECT_SIZE))
    with _serve(folder / "first", None, "local") as server:
        server.wait_until_idle()
    small = _move(folder / "first", "postgres", postgres.new_database())
    ((last,),) = execute(small, f"SELECT max(last_seq) FROM {_SCHEMA}.changes")
    projects = [PROJECT, *(f"{PROJECT}-{n}" for n in range(1, 10 * size // _PROJECT_SIZE))]
    few = projects[: len(projects) // 10]
    _multiply(small, last, few, 1)
    large = postgres.new_database(f"TEMPLATE {small.rpartition('/')[2]}")
    _multiply(large, last, projects, len(few))
    _move(folder / "file", "sqlite", small)
    subjects = {
        f"SQLite, {size:,}": ("file", None, few),
        f"PostgreSQL, {size:,}": ("small", small, few),
        f"PostgreSQL, {10 * size:,}": ("large", large, projects),
    }
    with ExitStack() as stack:
        servers = {
            name: (stack.enter_context(_serve(folder / home, url, "local")), its_projects)
            for name, (home, url, its_projects) in subjects.items()
        }
        at_work = _time_searches(servers, queries, _PROJECTS_AT_WORK)
        anywhere = _time_searches(servers, queries, None)
        print_table(
            ["Records", "Projects", f"Search in {_PROJECTS_AT_WORK} at work", "In any", "Memory"],
            [
                (name, len(names), at_work[name], anywhere[name], f"{server.resident_mb():.0f} MB")
                for name, (server, names) in servers.items()
            ],
        )


def _time_searches(
    servers: dict[str, tuple[Server, list[str]]], queries: Sequence[str], among: int | None
) -> dict[str, str]:
    """Each server in turn gets each query, when it has finished loading for the one before."""
    progress("Timing searches")
    chance, times = random.Random(2), {name: [] for name in servers}

    def search(server: Server, query: str, project: str) -> None:
        server.post("/search", query=query, project=project)

    for server, projects in servers.values():
        server.wait_until_idle()
        for project in projects[: among or 0]:
            search(server, queries[0], project)
            server.wait_until_idle()
    for query in queries:
        for name, (server, projects) in servers.items():
            times[name].append(milliseconds(search, server, query, chance.choice(projects[:among])))
            if among is None:
                server.wait_until_idle()
    return {
        name: f"{statistics.median(each):.1f} ms, {statistics.quantiles(each, n=20)[-1]:.0f} at p95"
        for name, each in times.items()
    }


def _multiply(url: str, last: int, projects: Sequence[str], start: int) -> None:
    """In SQL, and with the term index made afterwards: writing them would take half an hour."""
    progress(f"Copying the project to make {len(projects)}")
    index = f"{_SCHEMA}.keywords_by_term"
    ((definition,),) = execute(url, f"SELECT pg_get_indexdef('{index}'::regclass)")
    execute(url, f"DROP INDEX {index}")
    for number, project in islice(enumerate(projects), start, None):
        captured, saved = place_of("observation", project), place_of("memory", project)
        fields = {"n": number, "last": last, "project": project, "schema": _SCHEMA}
        execute(url, _COPIES.format(captured=captured, saved=saved, **fields))
    for statement in (definition, "VACUUM ANALYZE", "CHECKPOINT"):
        execute(url, statement)


def _serve(home: Path, url: str | None, embeddings: str, **settings: str):
    database = {"AGENTMEMORY_DATABASE_URL": url} if url else {}
    return serve(home, AGENTMEMORY_EMBEDDINGS=embeddings, **database, **settings)


def _move(home: Path, target: str, url: str) -> str:
    progress(f"Moving to {target}")
    command = [sys.executable, "-m", "agentmemory", "move", target]
    variables = environment_for(home, AGENTMEMORY_DATABASE_URL=url)
    subprocess.run(command, env=variables, check=True, stdout=sys.stderr)
    return url


if __name__ == "__main__":
    main()
