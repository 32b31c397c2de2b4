"""The conditions on which a sentinel passes by itself."""

import math
import operator
import re
from datetime import datetime
from typing import Any, Literal

from pydantic import field_validator

from agentmemory.capture.records import Observation
from agentmemory.common.errors import InvalidInputError
from agentmemory.compat.node.records import Milliseconds, later
from agentmemory.core.inputs import Name, parse
from agentmemory.core.operations import Body
from agentmemory.core.workspace import Call
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Model
from agentmemory.transfer.format import collections
from agentmemory.work.actions.records import Gate

# `re` has no time limit, and some patterns would hold a thread for hours.
_MATCH_SECONDS = 0.5
# `regex` writes counted repeats out, so nested ones could fill the memory.
_MOST_REPEATS = 10_000


class Condition(Model):
    """By itself, the condition of a sentinel that only a request triggers."""

    def due_at(self, gate: Gate) -> datetime | None:
        return None

    def met(self, call: Call, gate: Gate) -> Body | None:
        """The sentinel's result, if it passes now."""
        return None


class Timer(Condition):
    duration_ms: Milliseconds

    def due_at(self, gate: Gate) -> datetime | None:
        return later(gate.created_at, self.duration_ms)

    def met(self, call: Call, gate: Gate) -> Body | None:
        due = self.due_at(gate) or call.now
        has_elapsed = due <= min(call.now, gate.expires_at or call.now)
        return {"reason": "timer_elapsed", **self.to_json()} if has_elapsed else None


class _Threshold(Condition):
    metric: Name
    operator: Literal["gt", "lt", "eq"]
    value: float

    @field_validator("metric")
    @classmethod
    def _is_counted(cls, metric: str) -> str:
        if metric not in collections():
            raise ValueError("name a collection of the export to count, such as `observations`")
        return metric

    def met(self, call: Call, gate: Gate) -> Body | None:
        scope = Query(project=gate.project, states=SEARCHABLE)
        count = call.records.count(collections()[self.metric], scope)
        if getattr(operator, self.operator)(count, self.value):
            return {"reason": "threshold_crossed", "metric": self.metric, "currentValue": count}
        return None


class _Pattern(Condition):
    pattern: Name

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        _compiled(pattern)
        return pattern

    def met(self, call: Call, gate: Gate) -> Body | None:
        since = Query(
            project=gate.project,
            after=gate.created_at,
            before=gate.expires_at,
            states=SEARCHABLE,
            order="oldest",
        )
        wanted = _compiled(self.pattern)
        try:
            for observation in call.records.stream(Observation, since):
                if wanted.search(observation.title, timeout=_MATCH_SECONDS):
                    # Its id and not its title, which would outlive a forget.
                    return {"reason": "pattern_matched", "matchedObservationId": observation.id}
        except TimeoutError:
            raise InvalidInputError("config: its pattern takes too long. Simplify it.") from None
        return None


def _compiled(pattern: str) -> Any:
    import regex

    counts = re.findall(r"\{\s*(\d[\d\s]*)", pattern)
    if math.prod(max(int("".join(count.split())), 1) for count in counts) > _MOST_REPEATS:
        raise ValueError("its counted repeats are too large; use + or * for some")
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ValueError(f"it is no regular expression ({error})") from None


_BY_TYPE: dict[str, type[Condition]] = {
    "timer": Timer,
    "threshold": _Threshold,
    "pattern": _Pattern,
}


def condition_of(gate: Gate) -> Condition:
    """Raises `InvalidInputError` for a `config` that does not fit the type."""
    kind = _BY_TYPE.get(gate.type, Condition) if gate.form == "sentinel" else Condition
    try:
        return parse(kind, gate.config or {})
    except InvalidInputError as error:
        raise InvalidInputError(f"config.{error}") from None
