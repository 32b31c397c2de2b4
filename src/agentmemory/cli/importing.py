"""What each format of `agentmemory import` is given, and what it reports."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from agentmemory.cli.connection import Connection


@dataclass(frozen=True)
class ImportRequest:
    connection: Connection
    path: Path
    project: str | None
    # The values of the formats' own options, by parameter name.
    options: Mapping[str, Any]
    # The one that --tenant named.
    tenant: str | None = None


@dataclass(frozen=True)
class ImportReport:
    # For people, and for `--json`.
    lines: Sequence[str]
    data: Mapping[str, Any]
    # What could not be imported. Any makes the command exit with 1.
    failures: Sequence[str] = ()


@dataclass(frozen=True)
class ImportFormat:
    # Completes "PATH may be ...".
    description: str
    detect: Callable[[Path], bool]
    run: Callable[[ImportRequest], ImportReport]
    options: Sequence[click.Option] = ()


def counts_in_words(counts: Mapping[str, int]) -> str:
    """`{"graphNodes": 2}` reads "graph nodes: 2"."""
    return ", ".join(
        f"{re.sub('(?<=[a-z])(?=[A-Z])', ' ', name).lower()}: {count:,}"
        for name, count in counts.items()
    )
