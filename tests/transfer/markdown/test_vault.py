import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.knowledge.memories.records import Memory
from agentmemory.transfer.markdown.page import Editable, memory_page, read_page
from tests.support.needs import eventually
from tests.support.server import AGENTMEMORY


@pytest.fixture
def vault(tmp_path):
    return tmp_path / "vault"


@pytest.fixture
def export(cli, vault):
    def run(folder=vault, *options, expect=0):
        return cli("export", "--format", "markdown", folder, *options, expect=expect)

    return run


def files(folder):
    found = sorted(folder.rglob("*.md"))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in found}


def page_with(vault, words):
    (page,) = [
        path for path in (vault / "memories").glob("*.md") if words in path.read_text("utf-8")
    ]
    return page


def edit(page, old, new):
    """Change the last occurrence, which for a memory's text is the one in the body."""
    before, found, after = page.read_text("utf-8").rpartition(old)
    assert found
    page.write_text(before + new + after, "utf-8")


def current(api):
    return api.get("/memories", latest=True)["memories"]


def test_export_edit_import_export_is_stable(api, cli, export, vault, tmp_path):
    first = api.remember("[[Ledger]] listens on port 8080", project="shop", files="src/app.py")
    api.remember("---\nid: no\n---\r\nĐà Nẵng: 部署 # ", title="no", concepts="1.10, null")
    api.post("/facts", subject="Ledger", predicate="owner", object="payments", project="shop")
    api.post("/decisions", title="Keep SQLite", rationale="One file")
    export()
    before = files(vault)
    page = page_with(vault, "8080")
    link = f"[[memories/{page.stem}|Ledger listens on port 8080]]"
    assert "[[entities/Ledger|Ledger]]" in page.read_text()
    assert (
        f"- owner: payments (from 2026-03-02, shop)\n\n## Memories\n\n- {link}"
        in before["entities/Ledger.md"]
    )
    assert "- Keep SQLite\n  Why: One file" in before["journal/2026-03-02.md"]
    assert "0 new, 2 already known" in cli("import", vault)
    assert "0 files written, 0 removed" in export()

    api.advance(days=1)
    edit(page, "8080", "9090")
    edit(page, "type: fact", "type: architecture")
    assert "0 new, 1 edited, 1 already known" in cli("import", vault)

    found = api.get(f"/memories/{api.search('9090')[0]['id']}")
    memory = found["memory"]
    assert (memory["version"], memory["type"]) == (2, "architecture")
    assert memory["title"] == memory["content"] == "[[Ledger]] listens on port 9090"
    assert [each["id"] for each in found["versions"]] == [first["id"]]
    export()
    after = files(vault)
    assert after.keys() == before.keys()
    assert "0 new, 2 already known" in cli("import", vault)
    export(tmp_path / "fresh")
    assert files(tmp_path / "fresh") == after == files(vault)


@given(content=st.text().filter(str.strip), title=st.text(), concept=st.text(min_size=1))
def test_any_memory_reads_back_from_its_page(content, title, concept):
    times = {"created_at": "2026-03-02", "updated_at": "2026-03-02"}
    memory = Memory(id="mem_1", title=title, content=content, concepts=[concept], **times)

    page = read_page(memory_page(memory, []))

    assert page.values() == Editable.of(memory).values()
    assert not page.is_edited


def test_saving_a_page_the_windows_way_is_no_edit(api, cli, export, vault):
    api.remember("First line\nSecond line")
    export()
    page = page_with(vault, "First")
    page.write_bytes(page.read_text().replace("\n", "\r\n").encode("utf-8-sig"))

    assert "0 new, 1 already known" in cli("import", page)


def test_a_new_page_becomes_a_memory_and_stays_where_it_is(api, cli, export, vault):
    export()
    (page := vault / "memories" / "My idea.md").parent.mkdir()
    page.write_text("Deploys need the VPN")
    assert "Kept memories/My idea.md" in export()

    cli("import", vault, "--project", "shop")
    edit(page, "VPN", "office VPN")
    cli("import", vault)
    export()

    (memory,) = current(api)
    assert (memory["content"], memory["project"]) == ("Deploys need the office VPN", "shop")
    assert page_with(vault, "VPN") == page


def test_changes_on_both_sides_merge_or_are_refused(api, cli, export, vault):
    merged, clashing = api.remember("The port is 8080"), api.remember("The host is alpha")
    export()
    edit(page_with(vault, "8080"), "8080", "9090")
    api.post("/memories/update", id=merged["id"], tier="core")
    edit(page_with(vault, "alpha"), "alpha", "mine")
    api.post("/evolve", memoryId=clashing["id"], newContent="The host is theirs")

    assert "its content changed in the store too" in cli("import", vault, expect=1)
    export()

    tiers = {each["content"]: each["tier"] for each in current(api)}
    assert tiers == {"The port is 9090": "core", "The host is theirs": "recall"}
    assert page_with(vault, "The host is mine")


def test_an_old_page_neither_reverts_nor_revives(api, cli, export, vault):
    evolved, forgotten = api.remember("The port is 8080"), api.remember("[[wombat9]] is secret")
    export()
    api.post("/evolve", memoryId=evolved["id"], newContent="The port is 9090")
    api.post("/forget", memoryId=forgotten["id"])

    assert "0 new, 1 already known, 1 forgotten" in cli("import", vault)
    export()

    assert [each["content"] for each in current(api)] == ["The port is 9090"]
    assert "wombat9" not in str(files(vault))


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("type: fact", "type: rumour", "type: 'rumour' is not one of"),
        ("type: fact", "type: a: b", "not valid YAML near line 4"),
        ("version: 1", "version: one", "version"),
        ("---\n\n", "\n", "must start and end"),
        ("The port is 8080", "", "no text"),
    ],
)
def test_a_broken_page_is_named_kept_and_changes_nothing(api, cli, export, vault, old, new, advice):
    memory = api.remember("The port is 8080")
    export()
    edit(page := page_with(vault, "8080"), old, new)
    broken = page.read_text()

    output = cli("import", vault, expect=1)
    export()

    assert f"{page}: " in output
    assert advice in output
    assert page.read_text() == broken
    assert api.get("/memories")["memories"][0]["id"] == memory["id"]
    assert api.get("/memories")["total"] == 1


def test_a_copied_page_does_not_replace_its_original(api, cli, export, vault):
    api.remember("The port is 8080")
    export()
    page = page_with(vault, "8080")
    page.with_name("copy.md").write_text(page.read_text().replace("port is 8080", "host is alpha"))

    assert "same id" in cli("import", vault, expect=1)
    assert [each["content"] for each in current(api)] == ["The port is 8080"]


def test_export_leaves_a_persons_own_files(api, export, vault):
    api.remember("[[Ledger]] is slow, says [[CLAUDE]]; see [[a/../../b]]")
    (vault / "journal").mkdir(parents=True)
    (vault / "journal" / "2026-03-02.md").write_text("Dear diary")
    export()
    edit(vault / "entities" / "Ledger.md", "## Memories", "My remark")
    api.remember("[[Ledger]] is fast")

    assert "Kept entities/Ledger.md" in export()
    assert files(vault)["journal/2026-03-02.md"] == "Dear diary"
    assert "My remark" in files(vault)["entities/Ledger.md"]
    assert "entities/CLAUDE.md" not in files(vault)
    assert all(path.count("/") <= 1 for path in files(vault))


def test_a_vault_fills_an_empty_store_and_is_safe_from_it(
    api, cli, export, vault, make_api, tmp_path
):
    api.remember("The port is 8080", project="shop", confidence="verified", when="on staging")
    export()
    before = files(vault)
    cli.api = make_api(tmp_path / "other")

    assert "Import the folder first" in export(expect=1)
    cli("import", vault)
    export()

    assert files(vault) == before
    assert current(cli.api)[0]["when"] == "on staging"


def test_watching_keeps_both_sides_in_step(server, vault, tmp_path):
    server.remember("The port is 8080")
    with (tmp_path / "watch.log").open("wb") as log:
        watcher = subprocess.Popen(
            [*AGENTMEMORY, "export", "--format", "markdown", str(vault), "--watch"],
            env={**os.environ, "AGENTMEMORY_URL": server.url},
            stdout=log,
            stderr=log,
        )
    try:
        eventually(lambda: (vault / "index.md").exists(), 120)
        edit(page_with(vault, "8080"), "8080", "9090")
        server.remember("The host is alpha")
        eventually(
            lambda: server.search("9090") and "alpha" in (vault / "index.md").read_text(), 120
        )
    finally:
        watcher.kill()
        watcher.wait()
    assert sorted(each["version"] for each in current(server)) == [1, 2]
