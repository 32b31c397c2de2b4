"""Keeps isolated agents' records apart in work that reads every agent's."""

from collections import defaultdict
from collections.abc import Iterable

from agentmemory.core.workspace import Call
from agentmemory.store.results import R


def by_owner(call: Call, records: Iterable[R]) -> dict[str | None, list[R]]:
    """One group for each agent when agents are isolated; otherwise one group, under None."""
    isolated = call.settings.agent_scope == "isolated"
    groups: dict[str | None, list[R]] = defaultdict(list)
    for record in records:
        groups[record.agent_id if isolated else None].append(record)
    return groups
