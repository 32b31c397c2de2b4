"""The shape of what the hook tells an agent, and how a search hit is put into words."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentmemory.common.text import one_line
from agentmemory.core.budget import as_data, bullet
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived
from agentmemory.knowledge.memories.branches import saved_on_unmerged
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import Staleness, caveats, stale_marks
from agentmemory.search.service import Hit

_MATCH_CHARACTERS = 360


@dataclass(frozen=True)
class Advice:
    """Text for the agent, why it is given, and the records that it quotes."""

    reason: str
    text: str
    record_ids: list[str]
    # The paths in the project that it names as likely to change.
    files: tuple[str, ...] = ()


def hit_lines(call: Call, hits: Sequence[Hit], session_id: str | None = None) -> list[str]:
    records = [hit.record for hit in hits]
    stale, unmerged = stale_marks(call, records), saved_on_unmerged(call, records, session_id)
    return [_line(call, hit, stale.get(hit.record.id), unmerged.get(hit.record.id)) for hit in hits]


def _line(call: Call, hit: Hit, stale: Staleness | None, unmerged: str | None) -> str:
    record, document = hit.record, hit.document
    is_cut_from_text = document.text.startswith(document.title.rstrip("…"))
    passage = document.text if len(document.text) <= _MATCH_CHARACTERS else hit.passage()
    text = passage if is_cut_from_text else f"{document.title}: {passage}"
    if isinstance(record, Derived):
        text = record.text  # Its document may also hold what a tool printed.
    note = f"({record.kind}, {record.entry().time:%Y-%m-%d}{call.byline(record)}) [{record.id}]"
    warnings = caveats(record, stale, unmerged) if isinstance(record, Memory) else ""
    return f"{bullet(one_line(text, _MATCH_CHARACTERS) + warnings)} {note}"


def wrapped(name: str, lines: Sequence[str]) -> str:
    return "\n".join([f"<agentmemory-{name}>", *map(as_data, lines), f"</agentmemory-{name}>"])
