import sqlite3
from contextlib import closing

from tests.support.foreign import write_files
from tests.support.server import run_cli

STORAGE = {
    "USER.md": "\n\n## [2026-01-01T08:00:00.123456]\n\nPrefers short answers\n",
    "archive/domain.md": "---\ntopic: domain\n---\n\n## [2026-01]\n\nSteps:\n- one\n- two\n",
    "RECENT.md": "\n\n# [2026-01-04T08:00:00] Memory [category=episodic]\n"
    "Shipped\n## [Next]\nMore\n",
    "journal/2026-01-01.md": "\n\n# === Archived at 2026-01-01T08:30:00 [hash:ab12] ===\n\n"
    "# [2026-01-01T08:00:00] [category:user_model] Memory\nPrefers short answers\n"
    "\n\n# === Archived at 2026-01-01T09:30:00 [hash:cd34] ===\n\n"
    "# [2026-01-01T09:00:00] Memory\nRaw chatter\n",
}
TENANT = {"tenants/Alice/storage/RECENT.md": "# [2026-01-04T08:00:00] Memory\nGiraffes\n"}


def memories(api, **fields):
    return {
        each["content"]: (each["type"], each["tier"], each["createdAt"][:10])
        for each in api.get("/export", **fields)["memories"]
    }


def test_each_entry_is_one_memory_and_no_journal_mark_is(api, cli, tmp_path):
    write_files(tmp_path / "memxcore" / "storage", STORAGE)

    assert "Imported memories: 4.\n" in cli("import", tmp_path)

    assert memories(api) == {
        "Prefers short answers": ("preference", "recall", "2026-01-01"),
        "Steps:\n- one\n- two": ("fact", "recall", "2026-01-01"),
        "Shipped\n## [Next]\nMore": ("fact", "recall", "2026-01-04"),
        "Raw chatter": ("fact", "archival", "2026-01-01"),
    }
    again = cli.json("import", tmp_path / "memxcore")
    assert (again["created"], again["facts"], again["notImported"]) == (0, 0, [])


def test_a_triple_comes_whatever_its_dates(api, cli, tmp_path):
    write_files(tmp_path, {"RECENT.md": ""})
    periods = {"web": ("2025-04", None), "api": ("Q1", None), "ops": (None, "2026-01-03")}
    with closing(sqlite3.connect(tmp_path / "knowledge.db")) as graph, graph:
        graph.execute(
            "CREATE TABLE triples (subject, predicate, object, valid_from, ended, created_at)"
        )
        rows = [
            ("Ada", "leads", team, *dates, "2026-01-03T08:00") for team, dates in periods.items()
        ]
        graph.executemany("INSERT INTO triples VALUES (?, ?, ?, ?, ?, ?)", rows)

    cli("import", tmp_path)

    facts = {each["object"]: each for each in api.get("/facts", history=True)["facts"]}
    assert {team: each["current"] for team, each in facts.items()} == {
        "web": True,
        "api": True,
        "ops": False,
    }
    assert facts["web"]["validFrom"].startswith("2025-04-01")
    assert facts["api"]["source"] == "MemXCore; from Q1"


def test_a_tenant_goes_to_the_tenant_of_its_name(api, cli, tmp_path):
    write_files(tmp_path, {"storage/RECENT.md": "", **TENANT})

    assert "Not imported: the tenant Alice." in cli("import", tmp_path, "--tenant", "mine")
    assert memories(api, tenant_id="alice") == {}
    assert "Into the tenant alice:" in cli("import", tmp_path)

    assert memories(api) == {}
    assert list(memories(api, tenant_id="alice")) == ["Giraffes"]


def test_tenants_come_through_a_running_server_too(server, tmp_path):
    write_files(tmp_path, {"storage/RECENT.md": "", **TENANT})

    run_cli("import", tmp_path)

    assert list(memories(server, tenant_id="alice")) == ["Giraffes"]


def test_one_broken_file_is_named_and_the_rest_is_imported(api, cli, tmp_path):
    write_files(tmp_path, STORAGE | {"knowledge.db": "no database", "USER.md": "a\0b"})

    output = cli("import", tmp_path, expect=1)

    assert "USER.md: it is not a text file" in output
    assert "knowledge.db: it is not" in output
    assert "Raw chatter" in memories(api)
