"""The routes that read or write files, and how far they reach."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.api import bearer
from tests.support.git import git, make_repository
from tests.support.llm import FakeLlm

NOTES = "# Notes\n\nIt is really very important to always run `make test`, see https://x.test/a.\n"
SHORT = "# Notes\n\nRun `make test`: https://x.test/a\n"


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "code" / "shop").resolve()


@pytest.fixture
def llm():
    with closing(FakeLlm()) as fake:
        yield fake


def working_in(api, folder, session="s1"):
    api.post("/session/start", sessionId=session, project=folder.name, cwd=str(folder))
    return api


def requests_into(folder):
    return [
        ("POST", "/compress-file", {"filePath": str(folder / "notes.md")}),
        ("POST", "/graph/import-graphify", {"path": str(folder / "graph.json")}),
        ("POST", "/graph/import-graphify", {"cwd": str(folder)}),
        ("POST", "/migrate", {"dbPath": str(folder / "old.db")}),
        ("POST", "/obsidian/export", {"vaultDir": str(folder / "vault")}),
    ]


def test_no_path_leads_outside_the_data_folder_and_known_checkouts(api, shop, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    stranger = make_repository(tmp_path / "stranger")
    working_in(working_in(api, shop), plain, "s2")
    (shop / "link").symlink_to(plain)
    for folder in (plain, stranger, shop / "link", shop / "../../plain", shop / ".git"):
        for request in requests_into(folder):
            api.send(*request, expect=403)
        for route in ("detect", "worktrees", "sessions"):
            api.get(f"/branch/{route}", cwd=str(folder), expect=403)
    assert list(plain.iterdir()) == []
    api.post("/compress-file", filePath="notes.md", expect=400)
    api.post("/graph/import-graphify", path=str(api.home / ".env"), expect=400)


def test_a_tenants_token_reaches_no_file(make_api, shop):
    api = working_in(make_api(AGENTMEMORY_SECRET="made-up"), shop)
    token = bearer(api.post("/tokens")["token"])
    for request in (*requests_into(shop), ("GET", "/branch/detect", {"cwd": str(shop)})):
        api.send(*request, expect=403, headers=token)


def test_a_worktree_is_told_from_its_main_checkout(api, shop):
    git(shop, "worktree", "add", "-b", "tax", tree := shop.parent / "tax")
    working_in(api, shop)
    found = api.get("/branch/detect", cwd=str(tree))
    assert (found["isWorktree"], found["branch"]) == (True, "tax")
    assert Path(found["mainRepoRoot"]) == shop
    assert Path(found["gitDir"]) == shop / ".git/worktrees/tax"
    trees = api.get("/branch/worktrees", cwd=str(shop))["worktrees"]
    assert ([Path(each["path"]) for each in trees], trees[1]["branch"]) == ([shop, tree], "tax")
    assert [each["id"] for each in api.get("/branch/sessions", cwd=str(tree))["sessions"]] == ["s1"]


def test_a_vault_keeps_edited_pages_and_follows_no_link_out(api, shop, tmp_path):
    working_in(api, shop).remember("Prices are in cents")
    reply = api.tool("memory_obsidian_export")
    assert (Path(reply["vaultDir"]), reply["exported"]["memories"]) == (api.home / "vault", 1)
    (page,) = (api.home / "vault/memories").glob("*.md")
    page.write_text(page.read_text().replace("cents", "pence"))
    assert len(api.post("/obsidian/export")["errors"]) == 1
    assert "pence" in page.read_text()

    (outside := tmp_path / "outside").mkdir()
    (shop / "memories").symlink_to(outside)
    api.post("/obsidian/export", vaultDir=str(shop), expect=403)
    assert list(outside.iterdir()) == []
    (shop / "loop").symlink_to(shop / "loop")
    api.post("/obsidian/export", vaultDir=str(shop / "loop"), expect=409)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_graphifys_graph_is_added_once(api, shop, encoding):
    nodes = [
        {"id": 1, "label": "cart.py", "file_type": "code", "source_file": "src/cart.py"},
        {"id": 2, "label": "total()", "file_type": "code", "source_file": "src/cart.py"},
    ]
    links = [{"source": 1, "target": 2, "relation": "contains"}, {"source": 1, "target": 9}]
    (path := shop / "graphify-out/graph.json").parent.mkdir()
    path.write_text(json.dumps({"nodes": nodes, "links": links}), encoding=encoding)
    working_in(api, shop)
    first, again = (api.post("/graph/import-graphify", cwd=str(shop)) for _ in range(2))
    assert (first["newNodes"], first["newEdges"], first["skippedEdges"]) == (2, 1, 1)
    assert (again["newNodes"], again["newEdges"]) == (0, 0)
    graph = api.post("/graph/query", startNodeId="cart.py", project="shop")
    assert [node["name"] for node in graph["nodes"]] == ["src/cart.py", "total()"]
    assert api.post("/graph/query", project="other")["nodes"] == []
    path.write_text("{")
    assert "graph.json" in api.post("/graph/import-graphify", cwd=str(shop), expect=400)["error"]


def test_a_file_is_shortened_only_if_nothing_exact_is_lost(make_api, shop, llm):
    (path := shop / "notes.md").write_bytes(original := NOTES.replace("\n", "\r\n").encode())
    assert (
        "LLM"
        in working_in(make_api(), shop).post("/compress-file", filePath=str(path), expect=409)[
            "error"
        ]
    )
    api = make_api(**llm.settings())
    for lost in ("# Notes", "`make test`", "https://x.test/a"):
        llm.reply = {"markdown": SHORT.replace(lost, "")}
        assert lost in api.post("/compress-file", filePath=str(path), expect=409)["error"]
        assert path.read_bytes() == original
    llm.reply = {"markdown": SHORT}
    (shop / "notes.original.md").write_text("an earlier backup")
    reply = api.tool("memory_compress_file", filePath=str(path))
    assert path.read_bytes() == SHORT.replace("\n", "\r\n").encode()
    assert Path(reply["backupPath"]).read_bytes() == original
    assert (shop / "notes.original.md").read_text() == "an earlier backup"


def test_no_secret_or_excluded_file_is_sent_to_be_shortened(make_api, shop, llm):
    api = working_in(make_api(**llm.settings()), shop)
    api.post("/projects/configure", project="shop", excludedPaths=["private.md"])
    (shop / "private.md").write_text(NOTES)
    (shop / "notes.md").write_text(f"{NOTES}DB_PASSWORD=made-up-9f8e7d6c\n")
    api.post("/compress-file", filePath=str(shop / "private.md"), expect=403)
    api.post("/compress-file", filePath=str(shop / "notes.md"), expect=400)
    assert llm.requests == []


def test_an_early_database_is_imported_once(api):
    api.home.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path := api.home / "old.db")) as database:
        database.executescript("""
            CREATE TABLE sessions (session_id, project, created_at);
            INSERT INTO sessions VALUES ('s1', 'shop', '2025-01-02 03:04:05');
            CREATE TABLE observations (id, session_id, created_at, title, content, files);
            INSERT INTO observations
                VALUES (1, 's1', '2025-01-02 03:04:06', 'Tax', 'Rounded the levy', '["tax.py"]');
            CREATE TABLE session_summaries (session_id, project, created_at, summary);
            INSERT INTO session_summaries VALUES ('s1', 'shop', '2025-01-02 04:00:00', 'Done');
        """)
    assert api.post("/migrate", dbPath=str(path), dryRun=True)["obsCount"] == 1
    assert api.get("/sessions")["sessions"] == []
    first, again = (api.post("/migrate", dbPath=str(path)) for _ in range(2))
    assert first["imported"] == {"sessions": 1, "observations": 1, "summaries": 1}
    assert (first["problems"], again["imported"]) == ([], {})
    assert api.search("levy", project="shop")[0]["files"] == ["tax.py"]


def test_a_global_memory_moves_only_to_the_one_project_of_its_sessions(api):
    for name in "ab":
        api.post("/session/start", sessionId=name, project=name)
    memories = [{"id": ids, "content": ids, "sessionIds": list(ids)} for ids in ("a", "ab", "z")]
    api.post("/import", exportData={"version": "0.9.29", "memories": memories})
    api.remember("placed", project="b")
    reply = api.post("/migrate", step="infer-memory-projects")
    assert (reply["updated"], reply["ambiguous"], reply["skipped"]) == (1, 2, 1)
    projects = {each["content"]: each.get("project") for each in api.get("/memories")["memories"]}
    assert projects == {"a": "a", "ab": None, "z": None, "placed": "b"}


def test_the_claude_bridge_keeps_one_block_of_memory_md(make_api, shop, user_home):
    assert make_api().post("/claude-bridge/sync")["skipped"]
    api = make_api(
        CLAUDE_MEMORY_BRIDGE=True, CLAUDE_PROJECT_PATH=shop, AGENTMEMORY_SECRET="made-up"
    )
    api.remember("Prices are in cents", project="shop")
    api.remember("Of another project", project="other")
    token = bearer(api.post("/tokens")["token"])
    assert api.post("/claude-bridge/sync", headers=token)["skipped"]
    path = Path(api.post("/claude-bridge/sync")["path"])
    assert path.is_relative_to(user_home / ".claude/projects")
    path.write_text("## Mine\nKeep this\n## Rest\n" + path.read_text())
    api.tool("memory_claude_bridge_sync", direction="write")
    reply = api.tool("memory_claude_bridge_sync", direction="read")
    assert reply["sections"]["Mine"] == "Keep this"
    assert (reply["content"].count("in cents"), "another" in reply["content"]) == (1, False)
