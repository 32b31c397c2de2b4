"""The figures on advice, in words."""

from collections.abc import Iterator
from typing import Any

from agentmemory.cli.common import counted


def status_lines(worth: dict[str, Any]) -> Iterator[tuple[str, str]]:
    notes = counted(worth["count"], "note")
    yield "Injected", f"{notes}, {worth['tokens']:,} tokens in {worth['days']} days"
    # A server that was started before an upgrade gives no kinds.
    for row in worth.get("kinds", ()):
        then = f"; {what_followed(row)}" if row["judged"] else ""
        yield "", f"{row['title']}: {row['count']:,}, {row['tokens']:,} tokens{then}"


def what_followed(row: dict[str, Any]) -> str:
    return f"{row['meaning']} in {row['followed']:,} of {row['judged']:,}" if row["judged"] else ""
