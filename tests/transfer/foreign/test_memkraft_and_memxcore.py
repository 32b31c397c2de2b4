import sqlite3
from contextlib import closing

MEMKRAFT = {
    "RESOLVER.md": "# Where things go\n- A rule of the tool",
    ".memkraft/tasks/deploy.json": "{}",
    "live-notes/ledger.md": """\
# Ledger (Live Note)

**Tier: core**

## Tracking Config
- **Update Count:** 2

## Current State
- **Role:** (enrichment needed)

## Recent Activity
- **2026-01-05** | Moved to Postgres [Source: deploy log | Confidence: verified]
- **2026-01-04** | Tracking started [Source: review]

## Open Threads
- [ ] Initial setup — enrichment needed
- [ ] Drop the old tables

---

## Timeline (Full Record)

- **2026-01-05** | Moved to Postgres [Source: deploy log | Confidence: verified]
""",
    "facts/ledger.md": """\
# Entity: Ledger

- port: 8080 <!-- valid:[2026-01-01..2026-02-01] recorded:2026-01-02T10:00 -->
- port: 9090 <!-- valid:[2026-02-01..) recorded:2026-02-02T10:00 -->
""",
    "decisions/jose.md": "---\ntitle: Use jose\ndecided_at: 2026-01-07T08:00:00\n---\n## Why\nEdge",
    "sessions/2026-01-06.jsonl": '{"ts": "2026-01-06T09:00:00", "event": "Deployed", "tags": []}\n',
}
MEMXCORE = {
    "USER.md": "\n\n## [2026-01-01T08:00:00.123456]\n\nPrefers short answers\n",
    "archive/domain.md": "---\ntopic: domain\n---\n\n"
    "## [2026-01-02T08:00:00]\n\nSteps:\n- one\n- two\n",
    "RECENT.md": "\n\n# [2026-01-04T08:00:00] [category:episodic] Memory\nShipped it\n",
    "journal/2026-01-01.md": "<!-- hash -->\n"
    "# [2026-01-01T08:00:00] Memory\nPrefers short answers\n"
    "\n\n# [2026-01-01T09:00:00] Memory\nRaw chatter\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def memories(api):
    return {
        each["content"]: (each["type"], each["tier"], each["createdAt"][:10])
        for each in api.get("/memories")["memories"]
    }


def test_a_memkraft_folder(api, cli, tmp_path):
    write(tmp_path / "memory", MEMKRAFT)

    assert "Not imported: .memkraft/tasks." in cli("import", tmp_path)
    again = cli.json("import", tmp_path / "memory")

    assert (again["created"], again["facts"]) == (0, 0)
    assert memories(api) == {
        "[[Ledger]]: Moved to Postgres": ("fact", "recall", "2026-01-05"),
        "[[Ledger]]: Drop the old tables": ("task", "recall", "2026-03-02"),
        "## Why\nEdge": ("architecture", "recall", "2026-01-07"),
        "Deployed": ("fact", "archival", "2026-01-06"),
    }
    moved = api.get(f"/memories/{api.search('postgres')[0]['id']}")["memory"]
    assert (moved["source"], moved["confidence"]) == ("deploy log", "verified")
    assert api.get("/facts", subject="Ledger", asOf="2026-01-15")["facts"][0]["object"] == "8080"
    assert [fact["object"] for fact in api.get("/facts")["facts"]] == ["9090"]


def test_a_memxcore_folder(api, cli, tmp_path):
    write(tmp_path / "storage", MEMXCORE)
    with closing(sqlite3.connect(tmp_path / "storage" / "knowledge.db")) as graph, graph:
        graph.execute(
            "CREATE TABLE triples (id, subject, predicate, object, valid_from, ended, created_at)"
        )
        for number, team in enumerate(["web", "mobile"]):
            row = (number, team, "2026-01-03T08:00:00")
            graph.execute("INSERT INTO triples VALUES (?, 'Ada', 'leads', ?, NULL, NULL, ?)", row)

    cli("import", tmp_path)

    assert memories(api) == {
        "Prefers short answers": ("preference", "recall", "2026-01-01"),
        "Steps:\n- one\n- two": ("fact", "recall", "2026-01-02"),
        "Shipped it": ("fact", "recall", "2026-01-04"),
        "Raw chatter": ("fact", "archival", "2026-01-01"),
    }
    assert {fact["object"] for fact in api.get("/facts")["facts"]} == {"web", "mobile"}


def test_one_broken_file_is_named_and_the_rest_is_imported(api, cli, tmp_path):
    write(tmp_path, MEMXCORE | {"knowledge.db": "no database", "USER.md": "## [2026-13-45]\nx"})

    output = cli("import", tmp_path, expect=1)

    assert "USER.md: created" in output
    assert "knowledge.db: it is not" in output
    assert "Shipped it" in memories(api)
