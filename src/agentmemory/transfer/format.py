"""The export file: the Node server's shape, with a collection for every kind that we store."""

import re

from agentmemory.store.record import KINDS, Model, Record, Timestamp

# The Node server imports only files that claim one of its own releases.
NODE_VERSION = "0.9.29"
# Ours, as `formatVersion`. It rises only when an older release would misread a file.
FORMAT_VERSION = 1

SESSIONS = "sessions"
OBSERVATIONS = "observations"
HISTORY = "history"
TOMBSTONES = "tombstones"
ALWAYS_PRESENT = (SESSIONS, OBSERVATIONS, "memories", "summaries")

_IRREGULAR_NAMES = {
    "mem:obs": OBSERVATIONS,
    "mem:semantic": "semanticMemories",
    "mem:procedural": "proceduralMemories",
}


class EarlierVersion(Model):
    kind: str
    replaced_at: Timestamp
    replaced_by: str
    record: dict[str, object]


class Tombstone(Model):
    kind: str
    id: str
    deleted_at: Timestamp


def collection_name(namespace: str) -> str:
    """`mem:graph:nodes` is exported as `graphNodes`."""
    first, *rest = re.split("[:_-]", namespace.removeprefix("mem:"))
    return _IRREGULAR_NAMES.get(namespace, first + "".join(word.title() for word in rest))


def collections() -> dict[str, type[Record]]:
    """Every portable kind by its name in a file. Sessions lead, since others refer to them."""
    kinds = {collection_name(kind.namespace): kind for kind in KINDS.values() if kind.portable}
    return {name: kinds[name] for name in (*ALWAYS_PRESENT, *sorted(kinds))}
