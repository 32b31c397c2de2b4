import json
import sqlite3
import sys
import time
from contextlib import closing

import pytest

from tests.support.foreign import write_files

LIVE_NOTE = """\
# Ledger (Live Note)

<!-- AUTO-SUMMARY -->
- **2026-01-05** | Moved to Postg
<!-- END-AUTO-SUMMARY -->

**Tier: core**

> 🔄 Auto-tracked — updates automatically as new information arrives

## Tracking Config
- **Type:** service
- **Update Count:** 2

## Current State
- **Status:** live
- **Role:** (enrichment needed)

## Recent Activity
- **2026-01-05** | Moved to Postgres [Source: deploy log]
- **2026-01-04** | Tracking started [Source: review]

## Key Points
(Key points are automatically summarized here)
- [CONFLICT] Runs nightly [Source: chat] (conflicts with: Runs hourly)
- Runs nightly [Source: chat | Confidence: verified] | When: in winter | When NOT: on holidays

## Open Threads
- [ ] Initial setup — enrichment needed
- [ ] Drop the old tables

---

## Timeline (Full Record)

- **2026-01-07** | [Filed back] Query: 'ledger' — Ledger [Source: agentic_search]
- **2026-01-06** | State transition: Status changed from `beta` to `live` [Source: chat]
- **2026-01-06** | Status: live [Source: chat]
- **2026-01-05** | Moved to Postgres [Source: deploy log]
- **2026-01-04** | Two rules:

- never on Friday

## Why
Nobody is in. [Source: call]
- ⏳ 2026-01-03** | Status: beta [Source: chat]
- **2026-01-02** | Re-detected [Source: blog]
"""
DEBUG_SESSION = """\
# 🐛 DEBUG-1

**Description:** Login loops
**Started:** 2026-01-05 12:00:00
**Status:** CONCLUDE

## Observation
Login loops

## Hypotheses
(Hypotheses will be logged here)

### H1: The clock
- **Status:** ❌ REJECTED (2026-01-05 12:10)
- **Rejected reason:** NTP is fine
- **Created:** 2026-01-05 12:05

### H2: The cookie
- **Status:** ✅ CONFIRMED (2026-01-05 12:20)
- **Created:** 2026-01-05 12:15
- Initial evidence: Only in Safari

## Evidence Log
- **2026-01-05 12:16** | [H2] ✅ supports: SameSite is unset

## Conclusion
**Resolved:** 2026-01-05 12:30
**Resolution:** Set SameSite

## Timeline
- **2026-01-05 12:30** | Debug session concluded: Set SameSite
"""


@pytest.fixture
def bring(cli, tmp_path):
    def run(files, *options, expect=0):
        write_files(tmp_path / "memory", {"RESOLVER.md": "- A rule of the tool", **files})
        return cli("import", tmp_path, *options, expect=expect)

    return run


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def decision(title, status="accepted", why="It is simple", how="By hand"):
    head = f"---\ntitle: {title}\nstatus: {status}\ndecided_at: 2026-01-07T12:00:00\n---\n"
    return f"{head}# {title}\n\n## What\n{title}\n\n## Why\n{why}\n\n## How\n{how}\n\n## Outcome\n"


def fact_file(*facts):
    marked = (
        f"- {text} <!-- valid:[{period} recorded:2026-02-10T12:00 -->" for text, period in facts
    )
    return {"facts/db.md": "# Entity: db\n\n" + "\n".join(marked)}


def values(api, **fields):
    return [fact["object"] for fact in api.get("/facts", **fields)["facts"]]


def test_a_page_gives_what_was_said_and_none_of_its_template(api, bring):
    registry = (
        "# Fact Registry\n\n## 2026-01-05 12:00\n- Ledger: Runs nightly [Source: chat]\n- 85%"
    )

    output = bring({"live-notes/ledger.md": LIVE_NOTE, "fact-registry.md": registry})

    exported = api.get("/export")
    memories = {each["content"].removeprefix("[[Ledger]]: "): each for each in exported["memories"]}
    assert {text: each["tier"] for text, each in memories.items()} == {
        "Moved to Postgres": "recall",
        "Runs nightly": "recall",
        "Drop the old tables": "recall",
        "Two rules:\n\n- never on Friday\n\n## Why\nNobody is in.": "recall",
        "Status: live": "recall",
        "Status: beta": "archival",
    }
    nightly, moved = memories["Runs nightly"], memories["Moved to Postgres"]
    assert (nightly["when"], nightly["whenNot"]) == ("in winter", "on holidays")
    assert nightly["confidence"] == "verified"
    assert (moved["source"], moved["createdAt"][:10]) == ("deploy log", "2026-01-05")
    assert [each["text"] for each in exported["events"]] == ["Status changed from `beta` to `live`"]
    assert api.get("/brief", entity="Ledger")["entity"]["type"] == "service"
    assert "Imported memories: 6, events: 1, graph nodes: 1." in output
    assert "fact-registry.md that say nothing by themselves: 1" in output


@pytest.mark.parametrize(
    ("page", "tier"),
    [
        ("# Ada\n\n**Tier: core**\n", "core"),
        ("---\ntier: archival\n---\n# Ada (Live Note)\n\n**Tier: core**\n", "archival"),
        ("---\ntier: core\n---\n# Ada (Live Note)\n", "core"),
    ],
)
def test_a_tier_that_someone_chose_is_kept(api, bring, page, tier):
    bring({"entities/ada.md": f"{page}\n## Timeline\n\n- **2026-01-05** | Leads [Source: x]\n"})

    assert [each["tier"] for each in api.get("/export")["memories"]] == [tier]


@pytest.mark.parametrize("status", ["rejected", "superseded", "proposed"])
def test_a_decision_that_is_not_in_force_is_never_told_as_one(api, bring, status):
    bring(
        {"decisions/a.md": decision("Use: SQLite #1"), "decisions/b.md": decision("Mongo", status)}
    )

    context = api.post("/context", project="shop")["context"]
    assert "Use: SQLite #1" in context
    assert "Mongo" not in context
    listed = api.get("/decisions", includeSuperseded=True)["decisions"]
    assert {each["title"] for each in listed} == {"Use: SQLite #1", f"{status.title()}: Mongo"}
    assert listed[0]["rationale"] == "It is simple\nHow: By hand"


def test_a_later_import_follows_a_status_that_was_edited_by_hand(api, bring):
    for status, is_told in (("proposed", False), ("accepted", True), ("superseded", False)):
        bring({"decisions/a.md": decision("Use Mongo", status)})

        assert ("Mongo" in api.post("/context", project="shop")["context"]) == is_told


def test_each_evaluation_is_a_round_of_its_prompt(api, bring):
    page = "# review (Live Note)\n- **Type:** prompt\n## Prompt Metadata\n- **path**: `p.md`\n"
    how = "- scenarios: a, b\n- metrics: avg_accuracy=65.0, avg_tool_uses=None"
    why = "Open unclear points from this iteration:\n  - Which diff?"
    title = "[prompt-eval] review iteration {} ({}/2 passed, unclear=0)"

    bring(
        {
            "live-notes/review.md": page,
            "decisions/1.md": decision(title.format(1, 1), why=why, how=how),
            "decisions/2.md": decision(title.format(2, 2), why="Too long", how=how),
        }
    )

    ledger = api.get("/prompts/get", name="review")
    assert ledger["prompt"]["path"] == "p.md"
    first, second = ledger["rounds"]
    [result] = first["results"]
    assert (result["scenario"], result["success"], result["accuracy"]) == ("1 of a, b", False, 65)
    assert result["unclearPoints"] == ["Which diff?"]
    assert (second["changes"], second["results"][0]["success"]) == ("Too long", True)
    assert "decisions" not in api.get("/export")


def test_debug_sessions_and_incidents_are_investigations_and_a_runbook_stays_whole(api, bring):
    incident = (
        "---\nstatus: open\nseverity: high\n---\n# Down\n## Symptoms\n- 502\n"
        "## Hypotheses\n- [rejected @ 2026-01-05T12:00:00] DNS\n- [testing] The pool\n"
    )
    steps = "## Symptom\nDisk full\n\n## Steps\n- Never delete the log\n- Rotate it"

    bring(
        {
            "debug/DEBUG-1.md": DEBUG_SESSION,
            "incidents/inc-2026-01-05-down.md": incident,
            "runbooks/disk.md": f"---\ntier: recall\n---\n# Disk full\n\n{steps}\n",
        }
    )

    exported = api.get("/export")
    login, outage = exported["investigations"]
    assert (login["status"], login["resolution"]) == ("resolved", "Set SameSite")
    assert [(each["text"], each["status"], each.get("reason")) for each in login["hypotheses"]] == [
        ("The clock", "rejected", "NTP is fine"),
        ("The cookie", "confirmed", None),
    ]
    assert [each["text"] for each in login["evidence"]] == ["Only in Safari", "SameSite is unset"]
    assert (outage["symptom"], outage["status"]) == ("Down\n502", "open")
    assert [each["status"] for each in outage["hypotheses"]] == ["rejected", "testing"]
    assert [(each["type"], each["content"]) for each in exported["memories"]] == [
        ("workflow", steps)
    ]


@pytest.mark.parametrize(
    ("facts", "history"),
    [
        ([("port: 1", "..2026-02-10]"), ("port: 2", "..)")], ["1", "2"]),
        ([("port: 2", "2022-01..)"), ("port: 1", "..2022-01]")], ["1", "2"]),
        ([("port: 1", "..)"), ("port: 2", "..)")], ["1", "2"]),
        ([("port: 2", "2020..)"), ("port: 1", "2021-01-01..2021-06-01]")], ["2", "1", "2"]),
        ([("port: 2", "last spring..)")], ["2"]),
    ],
)
def test_the_value_that_was_open_there_is_current_here(api, bring, facts, history):
    bring(fact_file(*facts))

    assert values(api) == ["2"]
    assert sorted(values(api, history=True)) == sorted(history)


def test_a_fact_keeps_its_recorded_time_and_a_later_import_ends_it(api, bring):
    bring(fact_file(("port: 1", "2025-01-01..)")))
    assert values(api, knownAt="2026-02-01") == []
    assert values(api, knownAt="2026-02-20") == ["1"]

    bring(fact_file(("port: 1", "2025-01-01..2026-01-01]")))

    assert values(api) == []
    assert values(api, asOf="2025-06-01") == ["1"]


@pytest.mark.skipif(sys.platform == "win32", reason="A process cannot change its time zone there")
def test_its_clock_times_are_local(api, bring):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "KST-9")
        time.tzset()
        bring(fact_file(("port: 1", "..)")))
    time.tzset()

    assert api.get("/facts")["facts"][0]["recordedAt"] == "2026-02-10T03:00:00.000Z"


def test_what_was_forgotten_denied_or_deleted_there_stays_out_and_is_named(api, bring):
    said = {"subject_id": "user", "created_at": "2026-01-05T12:00:00+00:00"}
    events = lines(
        {**said, "id": "a", "key": "shell", "value": "fish"},
        {**said, "id": "b", "key": "street", "value": "walrus"},
        {**said, "id": "c", "key": "salary", "value": "walrus"},
        {"tombstone": True, "tombstone_of": "b"},
    )

    output = bring(
        {
            ".memkraft/events.jsonl": events,
            ".memkraft/deny_policies.jsonl": lines({"pattern": "sal*"}),
            ".memkraft/tombstones/old.md": "# Old\n- walrus",
            ".memkraft/focus/events.jsonl": lines({"text": "walrus"}),
        }
    )

    assert values(api) == ["fish"]
    assert "walrus" not in json.dumps(api.get("/export"))
    assert "forgotten or denied there: 2" in output
    assert "pages that were deleted there: 1" in output
    assert ".memkraft/focus/events.jsonl" in output


def test_tasks_logs_preferences_and_the_graph_arrive_once_and_stay_forgotten(api, bring, tmp_path):
    note = {"timestamp": "2026-01-06T12:00:00", "note": "PR is open"}
    task = {"description": "Migrate", "status": "in_review", "agent": "kim", "history": [note]}
    event = {
        "ts": "2026-01-06T12:00:00",
        "event": "Deployed",
        "importance": "high",
        "entity": "Ada",
    }
    lesson = {"kind": "complete", "lesson": "Migrate first", "completed_at": "2026-01-06T12:00:00"}
    files = {
        "entities/ada-byron.md": "# Ada Byron\n",
        "preferences/ada-byron.md": "- tea: green <!-- valid:[2026-01-01..) recorded:2026-01-01 -->"
        "\n  - source: chat\n",
        ".memkraft/tasks/archive/t1.json": json.dumps({**task, "created": "2026-01-05T12:00:00"}),
        ".memkraft/agents/kim.json": json.dumps({"focus": "billing", "last_updated": "2026-01-05"}),
        ".memkraft/trajectories/t1.jsonl": lines(lesson),
        "sessions/2026-01-06.jsonl": lines(event),
        "owner/sayings.jsonl": lines({"kind": "saying", "text": "Be brief", "scope": "all"}),
    }
    (tmp_path / "memory").mkdir()
    with closing(sqlite3.connect(tmp_path / "memory" / "graph.db")) as graph:
        graph.executescript(
            """CREATE TABLE edges (from_id, relation, to_id, valid_until);
            INSERT INTO edges VALUES ('ada byron', 'works_at', 'acme', NULL),
                ('ada byron', 'works_at', 'oldco', '2020-01-01');
            CREATE TABLE aliases (canonical, alias);
            INSERT INTO aliases VALUES ('ada byron', 'ab');"""
        )

    bring(files, "--project", "shop")

    exported = api.get("/export")
    [action], [logged], [fact] = exported["actions"], exported["events"], exported["facts"]
    assert (action["project"], action["assignedTo"]) == ("shop", "kim")
    assert (action["status"], action["tags"]) == ("pending", ["t1", "status:in_review"])
    assert [each["text"] for each in action["notes"]] == ["PR is open"]
    assert (logged["importance"], logged["entity"]) == ("high", "Ada")
    assert (fact["subject"], fact["object"], fact["source"]) == ("Ada Byron", "green", "chat")
    assert exported["lessons"][0]["content"] == "Migrate first"
    assert exported["memories"][0]["content"] == "Be brief"
    assert "focus: billing" in json.dumps(api.post("/handoff", agent="kim", project="shop"))
    edges = api.get("/graph/entities", entity="ab")["edges"]
    assert [each["target"] for each in edges if each["type"] == "works_at"] == ["acme"]

    api.post("/forget", memoryId=action["id"])
    again = bring(files, "--project", "shop")
    assert "Imported nothing new." in again
    assert "forgotten here: 1." in again


def test_a_page_that_was_pasted_and_saved_by_an_editor_reads_the_same(api, bring):
    edited = DEBUG_SESSION.replace(" ", "\xa0").replace("\n", "  \n")

    bring({"debug/a.md": DEBUG_SESSION, "debug/b.md": edited, "entities/empty.md": ""})

    exported = api.get("/export")
    first, second = (each | {"id": ""} for each in exported["investigations"])
    assert first == second
    assert "graphNodes" not in exported


def test_a_broken_line_is_named_and_costs_no_other(api, bring):
    log = lines({"event": "First"}) + '{"event": "cut\n' + lines({"event": None}, {"event": "Last"})

    output = bring({"sessions/2026-01-06.jsonl": log, "graph.db": "no database"}, expect=1)

    assert "line 2: it is not JSON" in output
    assert "line 3: it has no event." in output
    assert output.count("graph.db: it is not a database") == 1
    assert [each["text"] for each in api.get("/export")["events"]] == ["First", "Last"]


def test_its_inbox_waits_in_ours(api, bring):
    files = {"RESOLVER.md": "", "inbox/2026-01-06-idea.md": "Try a smaller pool\n"}
    bring(files)
    [note] = api.get("/inbox")["notes"]
    assert note["text"] == "Try a smaller pool"
    api.post("/cognify", apply=True)
    bring(files)
    assert (api.get("/inbox")["total"], api.get("/memories")["total"]) == (0, 1)
