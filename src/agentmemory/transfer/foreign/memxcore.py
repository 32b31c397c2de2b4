"""Reading a MemXCore storage folder, as version 0.2 writes it."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from agentmemory.common.errors import InvalidInputError
from agentmemory.store.peer_databases import read_triples
from agentmemory.transfer.markdown.notes import split_notes
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import Found, Statement, body_of, note_page

_ENTRY = re.compile(
    r"^#{1,2} \[(\d{4}-\d\d-\d\d[^\]\n]*)\](?: Memory)?(?: \[category:([^\]\n]*)\])?(?: Memory)?",
    re.MULTILINE,
)
# It notes in the journal what it has archived already.
_BOOKKEEPING = re.compile(r"^<!--.*-->$", re.MULTILINE)


def memxcore_root(folder: Path) -> Path | None:
    for root in (folder, folder / "storage", folder / "memxcore" / "storage"):
        has_user_file = (root / "USER.md").is_file() and (root / "archive").is_dir()
        if (root / "RECENT.md").is_file() or has_user_file:
            return root
    return None


def read_memxcore(root: Path) -> Found:
    found = Found()
    # The journal is last: it holds the raw form of the rest, and the first of two copies wins.
    for pattern in ("USER.md", "archive/*.md", "RECENT.md", "journal/*.md"):
        for path in sorted(root.glob(pattern)):
            found.read(path, partial(_entries, path.relative_to(root)))
    if (graph := root / "knowledge.db").is_file():
        try:
            found.facts += [_statement(*triple) for triple in read_triples(graph)]
        except (InvalidInputError, ValueError) as error:
            found.failures.append(f"{graph}: {error}")
    return found


def _entries(path: Path, text: str) -> Iterator[Page]:
    source = f"MemXCore {path.as_posix()}"
    by_hand, *parts = _ENTRY.split(_BOOKKEEPING.sub("", body_of(text)))
    yield from (note_page(note, source) for note in split_notes(by_hand))
    for moment, named, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        category = named or (path.stem if path.parts[0] == "archive" else None)
        if content.strip():
            yield Page(
                content=content.strip(),
                created=moment,
                type="preference" if category == "user_model" or path.name == "USER.md" else "fact",
                concepts=[category] if category else [],
                tier="archival" if path.parts[0] == "journal" else "recall",
                source=source,
            )


def _statement(subject: str, predicate: str, value: str, start: str, end: str | None) -> Statement:
    until = datetime.fromisoformat(end) if end else None
    # There, a new value never closes an old one.
    return Statement(subject, predicate, value, datetime.fromisoformat(start), until, many=True)
