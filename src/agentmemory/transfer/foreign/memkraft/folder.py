"""Which of a MemKraft folder's files becomes what."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

from agentmemory.transfer.foreign.memkraft import facts, investigations, logs, pages, work
from agentmemory.transfer.foreign.memkraft.document import Document
from agentmemory.transfer.foreign.memkraft.graph import Entities, read_graph
from agentmemory.transfer.foreign.peer_store import Items, PeerStore
from agentmemory.work.handoffs.working_memory import Scope

# Its templates, and the indexes and reports that it makes from the other files.
_DERIVED = (
    *("RESOLVER.md", "TEMPLATES.md", "CONFLICTS.md", "open-loops.md", "*/_example*.md"),
    *("summaries/*", "observations/*", "artifacts/*.json"),
    *(".memkraft/links/*", ".memkraft/index/**/*", ".memkraft/embeddings/**/*"),
    *(".memkraft/index.json", ".memkraft/last-dream-timestamp", ".memkraft/compiled_truth.jsonl"),
    *(".memkraft/patterns.json", ".memkraft/reasoning_index.jsonl"),
)
_DELETED = "pages that were deleted there"


def memkraft_root(folder: Path) -> Path | None:
    for root in (folder, folder / "memory"):
        # The library makes each folder when it first writes there, with or without `init`.
        marks = (root / name for name in (".memkraft", "RESOLVER.md", "live-notes"))
        if any(mark.exists() for mark in marks):
            return root
    return None


def read_memkraft(root: Path, project: str | None) -> PeerStore:
    store = PeerStore(root=root, project=project)
    store.take(*_DERIVED)
    store.leave(_DELETED, ".memkraft/tombstones/*", ".memkraft/archive/**/*")
    store.leave("snapshots", ".memkraft/snapshots/*")
    store.leave("copies of attachments, whose text did come", "attachments/**/*")
    for path in store.take(".memkraft/candidates.jsonl"):
        rows = store.json_lines(path)
        store.skipped["candidates that were never confirmed"] += sum("text" in r for _, r in rows)
    entities = Entities(store)
    _read_markdown(store, entities)
    for path in store.take("graph.db"):
        store.files += 1
        read_graph(store, entities, path)
    store.add(entities.all())
    _read_json(store)
    store.finish()
    return store


def _read_markdown(store: PeerStore, entities: Entities) -> None:
    # Entities are first: other files name them by slug, or repeat their lines with less detail.
    readers: dict[str, Callable[[Document], Items]] = {
        "live-notes/**/*.md": partial(pages.entity_page, store, entities),
        "entities/**/*.md": partial(pages.entity_page, store, entities),
        "facts/*.md": partial(facts.fact_page, store, entities),
        "preferences/*.md": partial(facts.fact_page, store, entities),
        "decisions/**/*.md": partial(work.decision, store),
        "tasks/**/*.md": partial(work.task_page, store),
        "debug/*.md": partial(investigations.debug_session, store),
        "incidents/*.md": partial(investigations.incident, store),
        "runbooks/*.md": partial(pages.whole_page, "workflow"),
        "originals/**/*.md": partial(pages.whole_page, "fact"),
        "artifacts/*.md": partial(pages.whole_page, "fact"),
        "inbox/**/*.md": partial(pages.inbox_note, store),
        "fact-registry.md": partial(pages.registry, store),
        "*.md": partial(pages.loose_notes, store),
        "[!.]*/**/*.md": partial(pages.loose_notes, store),
    }
    for pattern, reader in readers.items():
        # An attachment names its entity by slug too.
        for path in sorted(store.take(pattern), key=lambda path: path.name.startswith("att__")):
            store.read(path, partial(_document, store, path, reader))


def _document(
    store: PeerStore, path: Path, reader: Callable[[Document], Items], text: str
) -> Items:
    page = Document.of(path, store.root, text)
    if str(page.fields.get("tombstoned")).lower() == "true":
        store.skipped[_DELETED] += 1
        return ()
    is_template = page.name == "README.md" and "managed by MemKraft" in page.body
    return () if is_template or not text.strip() else reader(page)


def _read_json(store: PeerStore) -> None:
    for path in store.take("sessions/*.jsonl"):
        store.each(store.json_lines(path), partial(logs.logged_event, store, path))
    for path in store.take(".memkraft/tasks/**/*.json"):
        store.each(store.json_file(path), partial(work.task, store, path))
    for owner in get_args(Scope):
        for path in store.take(f".memkraft/{owner}s/*.json"):
            store.each(store.json_file(path), partial(work.working_memory, store, owner, path))
    readers = {
        ".memkraft/events.jsonl": facts.canonical_events,
        ".memkraft/trajectories/*.jsonl": logs.trajectory,
        "owner/sayings.jsonl": logs.sayings,
        "owner/decisions.jsonl": work.owner_questions,
    }
    for pattern, reader in readers.items():
        for path in store.take(pattern):
            reader(store, path)
