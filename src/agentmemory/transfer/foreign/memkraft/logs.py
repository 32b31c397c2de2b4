"""MemKraft's logs of events, of what its owner said, and of lessons from finished tasks."""

from pathlib import Path

from agentmemory.knowledge.events.records import Event
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.transfer.foreign.memkraft.document import when
from agentmemory.transfer.foreign.peer_store import Items, PeerStore, Row, as_list, changed_at
from agentmemory.transfer.markdown.page import Page


def logged_event(store: PeerStore, path: Path, row: Row) -> Items:
    details = {name: str(row[name]) for name in ("entity", "task", "decision") if row.get(name)}
    yield Event.model_validate(
        {
            "id": store.id("evt", row.get("ts"), row["event"]),
            "text": str(row["event"]),
            "tags": as_list(row.get("tags")),
            "importance": str(row.get("importance") or "normal").strip().lower(),
            "source": "MemKraft",
            "created_at": when(row.get("ts")) or when(path.stem) or changed_at(path),
            **details,
        }
    )


def sayings(store: PeerStore, path: Path) -> None:
    rows = store.json_lines(path)
    retired = {str(row.get("saying_id")) for _, row in rows if row.get("kind") == "saying_retired"}

    def saying(row: Row) -> Items:
        if str(row.get("saying_id")) in retired:
            store.skipped["sayings that the owner retired"] += 1
            return
        yield Page(
            content=row["text"],
            type="preference",
            concepts=as_list(row.get("tags")),
            when=None if row.get("scope") == "all" else row.get("scope"),
            source=row.get("source") or "MemKraft owner/sayings.jsonl",
            created=when(row.get("said_at")),
        )

    store.each([(place, row) for place, row in rows if row.get("kind") == "saying"], saying)


def trajectory(store: PeerStore, path: Path) -> None:
    """Its lesson comes along. `lesson add` keeps its rules in this form too."""
    rows = store.json_lines(path)
    title = next((row.get("title") for _, row in rows if row.get("kind") == "start"), None)
    endings = [(place, row) for place, row in rows if row.get("kind") == "complete"]
    steps = sum(row.get("kind") == "step" for _, row in rows)
    store.skipped["steps of trajectories, whose lessons did come"] += steps

    def lesson(row: Row) -> Items:
        time = when(row.get("completed_at")) or changed_at(path)
        if row.get("lesson"):
            yield Lesson(
                id=store.id("lsn", row["lesson"]),
                content=row["lesson"],
                context=str(title or ""),
                tags=as_list(row.get("tags")),
                created_at=time,
                updated_at=time,
            )

    store.each(endings, lesson)
