"""Whatever grows has a bound."""

import gc
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from agentmemory.search.live_index import LiveIndex
from tests.support.server import AGENTMEMORY

pytestmark = pytest.mark.sqlite_only


def test_a_list_of_a_hundred_thousand_reads_only_its_page(api):
    api.remember("seed")
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 99999)"
    with closing(sqlite3.connect(api.home / "agentmemory.db")) as connection, connection:
        # Only the newest are readable, so a list that parsed any other would fail.
        connection.execute(
            f"{numbers} INSERT INTO kv_store SELECT scope, 'm' || i, iif(i > 99979, value, '')"
            " FROM n, (SELECT * FROM kv_store)"
        )
        connection.execute(
            f"{numbers} INSERT INTO catalog"
            " (kind, id, scope, key, project, agent_id, rank, state, time)"
            " SELECT kind, 'm' || i, scope, 'm' || i, '', '', 7, 0, time + i"
            " FROM n, (SELECT * FROM catalog)"
        )
    page = api.get("/memories", limit=20)
    assert (len(page["memories"]), page["total"]) == (20, 100_000)


def test_memory_stops_growing_under_steady_traffic(make_api):
    api = make_api(AGENTMEMORY_INDEX_MB="0.1")
    live = api.workspace.service(LiveIndex)

    def objects_after(numbers):
        for number in numbers:
            output = " ".join(f"word{(number * 7 + step) % 500}" for step in range(32))
            api.run_command("make", output, session=f"s{number // 100}")
        api.search("word1")
        live.tend()
        gc.collect()
        return sys.getallocatedblocks()

    warm = objects_after(range(1000))  # Fills the caches and the index's budget.
    # Long enough that a cache which fills and empties cannot pass for a leak.
    later = range(1000, 3500)
    assert objects_after(later) - warm < len(later), "Each event leaves an object behind"


def test_clients_that_come_and_go_leave_no_process(server, data_home):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    variables = {**os.environ, "AGENTMEMORY_URL": server.url, "AGENTMEMORY_AUTOSTART": "true"}
    for _ in range(20):
        reply = subprocess.check_output(
            [*AGENTMEMORY, "mcp"], input=json.dumps(request) + "\n", env=variables, text=True
        )
        assert json.loads(reply)["result"]["tools"]
    ours = [
        process.pid
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("AGENTMEMORY_HOME") == str(data_home)
    ]
    assert set(ours) == {server.process.pid, server.worker.pid}
