"""Stores that the other programs wrote themselves."""

import json
import shutil

import pytest

MEMKRAFT = {"memories": 5, "actions": 1, "decisions": 2, "events": 1, "investigations": 2}
MEMKRAFT |= {"graphNodes": 6, "graphEdges": 1, "prompts": 1, "promptRounds": 1}
MEMKRAFT |= {"workingMemories": 2}
PORT = {"sessions": 2, "observations": 9, "memories": 5, "actions": 3, "lessons": 2}
NODE = {"sessions": 1, "observations": 5, "memories": 3, "actions": 8, "actionEdges": 4}
NODE |= {"signals": 1, "routines": 1, "sketches": 3, "facets": 1}
STORES = {
    "memkraft-2.7.0": MEMKRAFT | {"facts": 5},
    "memkraft-4.5.0": MEMKRAFT | {"facts": 8},
    "memxcore-023-basic": {"memories": 6, "facts": 2},
    "memxcore-023-llm": {"memories": 8, "facts": 3},
    "memxcore-031-basic": {"memories": 6, "facts": 2},
    "port-2816e70/dot-agentmemory": PORT | {"commits": 2, "relations": 1, "slots": 2},
    "port-2816e70/export.json": PORT,
    "port-bbea853-folders": {"sessions": 1, "observations": 2, "memories": 1},
    "node-0.9.29": NODE | {"gates": 5, "graphNodes": 1, "lessons": 2},
    "bridge": {"memories": 2},
}
JUNK = ("Re-detected", "enrichment needed", "Archived at", "Tracking started", "[Source:", "| When")


@pytest.mark.parametrize("name", STORES)
def test_all_of_it_comes_once_and_without_junk(api, cli, outside_data, tmp_path, name):
    # SQLite writes beside a file that it reads.
    shutil.copytree(outside_data / "samples" / "peers", tmp_path / "peers")

    imported = cli.json("import", tmp_path / "peers" / name)["imported"]

    assert imported.items() >= STORES[name].items()
    exported = json.dumps(api.get("/export"))
    assert [text for text in JUNK if text in exported] == []
    assert cli.json("import", tmp_path / "peers" / name)["imported"] == {}
