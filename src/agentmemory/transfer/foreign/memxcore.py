"""Reading a MemXCore storage folder."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from agentmemory.transfer.foreign.peer_store import Items, PeerStore, Row, changed_at, moment
from agentmemory.transfer.foreign.statements import Statement, facts_from
from agentmemory.transfer.markdown.notes import split_notes
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import body_of, note_page

# It has had four names.
_INSTALL_FOLDERS = ("memxcore", "memx", "memnest", "ClawdMemory")
# An entry as it was saved, or as it was distilled. A model writes the second kind's date.
_ENTRY = re.compile(
    r"^(?:# \[(?P<saved>\d{4}-[^\]\n]*)\] *(?:\[category:(?P<before>[^\]\n]*)\] *)?Memory"
    r"(?: *\[category[=:](?P<after>[^\]\n]*)\])?"
    r"|## \[(?P<distilled>\d{4}\b[^\]\n]*|[^\]\n\d]+)\])[ \t]*$",
    re.MULTILINE,
)
_JOURNAL_MARK = re.compile(r"^# === .* ===[ \t]*$|^<!--.*-->[ \t]*$", re.MULTILINE)
# What it files under when it has no category.
_NO_CATEGORY = ("general", "recent")


def memxcore_root(folder: Path) -> Path | None:
    installs = (folder / name / "storage" for name in _INSTALL_FOLDERS)
    for root in (folder, folder / "storage", *installs):
        has_user_file = (root / "USER.md").is_file() and (root / "archive").is_dir()
        if (root / "RECENT.md").is_file() or has_user_file:
            return root
    return None


def memxcore_tenants(root: Path) -> dict[str, Path]:
    if root.name != "storage":
        return {}
    return {path.parent.name: path for path in sorted(root.parent.glob("tenants/*/storage"))}


def read_memxcore(root: Path, project: str | None) -> PeerStore:
    store = PeerStore(root=root, project=project)
    # The journal is last: it holds the raw form of the rest, and the first of two copies wins.
    # A compaction that was cut short leaves its entries beside RECENT.md.
    for path in store.take("USER.md", "archive/**/*.md", "RECENT.md*", "journal/*.md"):
        store.read(path, partial(_entries, path.relative_to(root)))
    for path in store.take("knowledge.db"):
        store.files += 1
        _read_graph(store, path)
    store.take("index.json", "chroma/**/*")  # Search indexes.
    store.finish()
    return store


def _entries(path: Path, text: str) -> Iterator[Page]:
    source, folder = f"MemXCore {path.as_posix()}", path.parts[0]
    body = _JOURNAL_MARK.sub("", body_of(text))
    heads = list(_ENTRY.finditer(body))
    # Inside a saved entry, a heading that only looks like a distilled one's is the user's own.
    heads = [
        head
        for before, head in zip([None, *heads], heads, strict=False)
        if head["saved"]
        or (folder == "archive" and not (before and before["saved"]))
        or (folder in ("archive", "USER.md") and moment(head["distilled"]))
    ]
    starts = [*(head.start() for head in heads), len(body)]
    yield from (note_page(note, source) for note in split_notes(body[: starts[0]]))
    for head, end in zip(heads, starts[1:], strict=True):
        category = head["before"] or head["after"] or (path.stem if folder == "archive" else None)
        if content := body[head.end() : end].strip():
            yield Page(
                content=content,
                created=moment(head["saved"] or head["distilled"]),
                type="preference" if category == "user_model" or folder == "USER.md" else "fact",
                concepts=[category] if category and category not in _NO_CATEGORY else [],
                tier="archival" if folder == "journal" else "recall",
                source=source,
            )


def _read_graph(store: PeerStore, path: Path) -> None:
    statements = []

    def triple(row: Row) -> Items:
        statements.append(
            Statement(
                subject=str(row["subject"]),
                predicate=str(row["predicate"]),
                object=str(row["object"]),
                recorded_at=moment(row.get("created_at")) or changed_at(path),
                start=row.get("valid_from"),
                end=row.get("ended"),
                source=f"MemXCore ({row['source']})" if row.get("source") else "MemXCore",
                many=True,
            )
        )
        return ()

    store.each(store.table(path, "triples"), triple)
    store.add(facts_from(store, statements))
