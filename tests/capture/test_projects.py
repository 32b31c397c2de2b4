"""One project has one name, and two projects never share one."""

import json

import pytest

from agentmemory.common.project_identity import identify_project
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import Record
from tests.support.git import git, make_repository
from tests.support.hook import AgentSession, claude_event
from tests.support.server import run_cli


def name_of(api, folder):
    return api.post("/projects/resolve", **identify_project(str(folder))._asdict())["project"]


def listed(api):
    return {project["name"]: project for project in api.get("/projects")["projects"]}


def contents(api, project):
    return [memory["content"] for memory in api.get("/memories", project=project)["memories"]]


def test_a_memory_reaches_a_session_in_a_worktree_and_in_a_clone(api, tmp_path):
    shop = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    git(shop, "worktree", "add", tmp_path / "fix-1")
    clone = make_repository(tmp_path / "shop-copy", "https://example.com/acme/shop")
    api.remember("Prices are in cents", project="shop")
    assert "in cents" in AgentSession(api, tmp_path / "fix-1").start()
    assert "in cents" in AgentSession(api, clone, "s2").start()
    assert list(listed(api)) == ["shop"]


@pytest.mark.parametrize("remotes", [("example.com:a/api", "example.com:b/api"), (None, None)])
def test_same_named_repositories_stay_apart(api, tmp_path, remotes):
    first = make_repository(tmp_path / "a" / "api", remotes[0])
    second = make_repository(tmp_path / "b" / "api", remotes[1])
    api.remember("alpha note", project=name_of(api, first))
    assert AgentSession(api, second).start() == ""
    assert [name_of(api, folder) for folder in (first, second)] == ["api", "b-api"]


def test_a_folder_keeps_its_project_unless_it_now_holds_another_repository(api, tmp_path):
    folder = make_repository(tmp_path / "workspace")
    names = [name_of(api, folder)]
    git(folder, "remote", "add", "origin", "example.com:me/shop")
    names.append(name_of(api, folder))
    for url in ("example.com:acme/shop", "example.com:acme/blog"):
        git(folder, "remote", "set-url", "origin", url)
        names.append(name_of(api, folder))
    assert names == ["workspace", "workspace", "workspace", "acme-blog"]


def test_windows_spellings_are_one_project(api):
    assert name_of(api, "C:\\Dev\\Shop") == name_of(api, "c:/dev/shop/") == "Shop"
    api.remember("by full path", project="c:\\dev\\shop")
    assert contents(api, "Shop") == ["by full path"]
    api.remember("never seen by the hook", project="D:\\Blog")
    assert contents(api, "d:/blog/") == ["never seen by the hook"]


def test_outside_git_a_session_stays_in_the_folder_where_it_began(api, tmp_path):
    (tmp_path / "notes" / "src").mkdir(parents=True)
    AgentSession(api, tmp_path / "notes").start()
    AgentSession(api, tmp_path / "notes" / "src").run("make")
    assert list(listed(api)) == ["notes"]


def test_looking_a_folder_up_keeps_nothing(api):
    assert api.get("/projects/resolve", name="shop", root="/code/shop")["project"] == "shop"
    assert listed(api) == {}


def test_rename_moves_everything_and_old_clients_follow(api, tmp_path):
    shop = make_repository(tmp_path / "shop")
    session = AgentSession(api, shop)
    session.run("make zebra42")
    session.end()
    api.remember("zebra42 note", project="shop")
    api.post("/lessons", content="zebra42 lesson", project="shop")
    api.post("/slot", label="todo", content="ship it", project="shop")
    own = Query(project="shop", include_global=False, states=ALL_STATES)
    before = api.workspace.store.records.count(Record, own)
    found = len(api.search("zebra42", project="shop"))

    assert api.post("/projects/rename", source="shop", target="store")["moved"] == before
    assert list(listed(api)) == ["store"]
    assert len(api.search("zebra42", project="store")) == found > 1
    assert api.get("/slot", label="todo", project="store")["slot"]["content"] == "ship it"
    assert api.post("/lessons", content="zebra42 lesson", project="store")["action"] != "created"
    assert api.remember("later", project="shop")["project"] == name_of(api, shop) == "store"

    api.post("/projects/rename", source="store", target="shop")
    assert listed(api)["shop"]["aliases"] == ["store"]
    assert "later" in contents(api, "shop")


def test_merge_keeps_both_texts_of_a_slot_and_the_stricter_capture(api):
    for project in ("old", "new"):
        api.post("/slot", label="todo", content=f"{project} plan", project=project)
        api.remember(f"{project} note", project=project)
    api.post("/projects/configure", project="old", capture=False)
    assert "Merge" in api.post("/projects/rename", source="old", target="new", expect=409)["error"]

    merged = api.post("/projects/merge", source="old", target="new")
    assert (len(merged["collisions"]), merged["project"]["capture"]) == (1, False)
    assert sorted(contents(api, "new")) == ["new note", "old note"]
    assert api.get("/slot", label="todo", project="new")["slot"]["content"] == "new plan"
    assert "old plan" in json.dumps(api.get("/export"))


@pytest.mark.parametrize(
    ("source", "target", "status"), [("nope", "a", 404), ("a", "nope", 404), ("a", "a", 400)]
)
def test_a_mistaken_merge_changes_nothing(api, source, target, status):
    api.remember("note", project="a")
    api.post("/projects/merge", source=source, target=target, expect=status)
    assert list(listed(api)) == ["a"]


def test_capture_off_stops_every_client_but_not_recall(api):
    api.remember("Prices are in cents", project="shop")
    api.post("/projects/configure", project="shop", capture=False)
    session = AgentSession(api, "/code/shop")
    assert "in cents" in session.start()
    session.prompt("zebra42")
    session.run("make zebra42")
    api.run_command("make zebra42", project="shop")
    assert api.get("/sessions")["sessions"] == api.search("zebra42") == []

    api.post("/projects/configure", project="shop", capture=True)
    session.run("make zebra42")
    assert len(api.search("zebra42")) == 1


@pytest.mark.parametrize("path", ["/code/shop/.env", "/code/shop/customers/list.csv"])
def test_excluded_contents_are_never_stored(api, path):
    api.post("/projects/configure", project="shop", excludedPaths=["customers/"])
    call = {"tool_name": "Read", "tool_input": {"file_path": path}}
    api.observe(call | {"tool_output": "wombat9"})
    event = claude_event("PostToolUse", "/code/shop", **call, tool_response="wombat9")
    AgentSession(api, "/code/shop").send(event)
    exported = json.dumps(api.get("/export"))
    assert path in exported
    assert "wombat9" not in exported


def test_the_projects_command(tmp_path, server):
    shop = make_repository(tmp_path / "shop", "example.com:acme/shop")
    server.remember("note", project="blog")
    assert "off for shop" in run_cli("projects", "capture", "off", cwd=shop).stdout
    assert "shop: *.csv" in run_cli("projects", "exclude", "*.csv", cwd=shop).stdout
    run_cli("projects", "rename", "shop", "store")
    assert "1 record moved" in run_cli("projects", "merge", "blog", "store").stdout
    [_, row] = run_cli("projects").stdout.splitlines()
    assert (row.split()[:2], row.split()[3:]) == (["store", "1"], ["off", "example.com/acme/shop"])
