"""What a feature says of its own health."""

from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["notice", "degraded", "critical"]


@dataclass(frozen=True, slots=True)
class HealthProblem:
    message: str
    remedy: str
    severity: Severity = "degraded"


@dataclass(frozen=True, slots=True)
class HealthSection:
    data: dict[str, Any]
    problems: list[HealthProblem] = field(default_factory=list)
