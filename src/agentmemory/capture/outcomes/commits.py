"""Finds the commits that a command's output announces."""

import re
from dataclasses import dataclass

from agentmemory.common.tool_calls.call import ToolCall

_COMMIT = re.compile(r"(?m)^\[([^\]\n]+?)(?: \(root-commit\))? ([0-9a-f]{7,40})\] (.+)")


@dataclass(frozen=True)
class MadeCommit:
    branch: str
    sha: str
    subject: str


def commits_made(call: ToolCall) -> list[MadeCommit]:
    """Read from the line that git prints after each commit."""
    if "commit" not in call.command:
        return []
    return [MadeCommit(*found) for found in _COMMIT.findall(call.output)]
