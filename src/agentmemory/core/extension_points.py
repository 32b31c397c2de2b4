"""Every way in which a feature adds to the server, or hears of what a lower package did.

A feature's module takes effect once it is listed in `server/features.py`.

Declared beside the machinery that runs them:

    @operation        core/operations.py   a REST route, an MCP tool and their reference pages
    @job              core/jobs.py         background work, queued by name or run on a schedule
    class ..(Service) core/workspace.py    state that lives as long as the server
    class ..(Record)  store/record.py      a kind of stored record

The rest are declared below. Callbacks run in the order in which their modules were loaded.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from agentmemory.core.budget import Section
from agentmemory.core.health import HealthSection
from agentmemory.core.inputs import ContextInput, Input
from agentmemory.core.workspace import Call
from agentmemory.store.record import Record

F = TypeVar("F")


class Callbacks(Generic[F]):
    """Use it as a decorator to add a function, and iterate over it to call them."""

    def __init__(self) -> None:
        self._functions: list[F] = []

    def __call__(self, function: F) -> F:
        self._functions.append(function)
        return function

    def __iter__(self) -> Iterator[F]:
        return iter(self._functions)


# Gets each validated input before its handler does, and may change it.
before_operation = Callbacks[Callable[[Call, Input], None]]()

# Gets the records that a forget deleted, inside its transaction, and clears any text kept of them.
after_forget = Callbacks[Callable[[Call, Sequence[Record]], None]]()

# Removes any copy of the database that a feature left on disk. False if one is still in use.
remove_copies = Callbacks[Callable[[Call], bool]]()

# Gets each `Observation` of a live session, inside the transaction that stores it. Keep it quick.
after_observation = Callbacks[Callable[[Call, Any], None]]()

# Gets a fresh `Summary`, inside the transaction that stores it.
after_summary = Callbacks[Callable[[Call, Any], None]]()

# Gets the `Observation` of an agent writing a note file of its own, the file's name and its text.
after_agent_note = Callbacks[Callable[[Call, Any, str, str], None]]()

# Gets a memory, lesson or slot that someone has just saved, and gives fields for the reply.
after_save = Callbacks[Callable[[Call, Record], dict[str, Any]]]()

ContextSource = Callable[[Call, ContextInput], Section]
CONTEXT_SECTIONS: dict[int, ContextSource] = {}
# The orders of the sections that say how work is done here, rather than what was done.
SUBAGENT_SECTIONS: set[int] = set()


def context_section(
    order: int, *, for_subagents: bool = False
) -> Callable[[ContextSource], ContextSource]:
    """Add a section to the context. Lower orders come first, and get room first."""

    def register(source: ContextSource) -> ContextSource:
        if CONTEXT_SECTIONS.setdefault(order, source) is not source:
            raise TypeError(f"Two sections of the context have the order {order}")
        if for_subagents:
            SUBAGENT_SECTIONS.add(order)
        return source

    return register


HealthProbe = Callable[[Call], HealthSection]
HEALTH_SECTIONS: dict[str, HealthProbe] = {}


def health_section(name: str) -> Callable[[HealthProbe], HealthProbe]:
    """Add `name` to the health reply. Clients poll it, so a probe must be quick."""

    def register(probe: HealthProbe) -> HealthProbe:
        HEALTH_SECTIONS[name] = probe
        return probe

    return register
