"""File names and wiki-links that are stable, and safe on every system."""

import re
import unicodedata

from agentmemory.common.text import one_line
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.mentions import Entity
from agentmemory.store.record import short_hash

MEMORIES = "memories"
ENTITIES = "entities"
JOURNAL = "journal"
INDEX = "index"

_LONGEST = 48
_PLAIN_NAME = re.compile(rf"\w(?:[\w .@+-]{{0,{_LONGEST - 2}}}\w)?")
# Windows keeps the first for devices. Coding agents would obey a file with one of the others.
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d|claude|agents|gemini)(?:\..*)?", re.I)


def memory_path(first_version: Memory) -> str:
    """Named after the first version, so that an edit changes a file and does not move it."""
    return f"{MEMORIES}/{_slug(first_version.title)}-{short_hash(first_version.id)[:8]}"


def entity_path(entity: Entity) -> str:
    """Its own name where that is possible, so that a [[link]] in a memory leads to it."""
    name = entity.name
    is_plain = _PLAIN_NAME.fullmatch(name) and unicodedata.is_normalized("NFKC", name)
    if is_plain and not _RESERVED.fullmatch(name):
        return f"{ENTITIES}/{name}"
    return f"{ENTITIES}/{_slug(name)}-{short_hash(entity.key)[:8]}"


def wiki_link(path: str, label: str) -> str:
    return f"[[{path}|{one_line(re.sub(r'[][|]', '', label), 100)}]]"


def _slug(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return "-".join(words)[:_LONGEST].rstrip("-") or "note"
