"""The events at which the hook only asks: before a tool call, and when a subagent starts.

The agent waits for the answer, and a late one is worth nothing. So these are never spooled and
never start the server, and on any trouble the agent goes on.
"""

import re
import time
from collections.abc import Mapping
from typing import Any

from agentmemory.agents import payloads
from agentmemory.agents.delivery import context_of, post, redacted, shortened
from agentmemory.agents.payloads import HookEvent, Payload
from agentmemory.agents.spool import Spool
from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import SettingsError, UnavailableError
from agentmemory.common.events import BEFORE_TOOL, SUBAGENT_START, is_own_tool
from agentmemory.common.home import data_home
from agentmemory.common.tool_calls.arguments import read_arguments
from agentmemory.common.tool_calls.exclusions import excluded_paths, withhold_excluded

ROUTE = "/agentmemory/hook/ask"
HOOK_TYPES = (BEFORE_TOOL, SUBAGENT_START)

# For this long after the server failed to take an event, nobody waits for it to answer.
_LEFT_ALONE_SECONDS = 60


def before_tool(payload: Payload) -> HookEvent | None:
    """Only the command or the paths are sent, and not the text that an edit would write."""
    name, arguments = payloads.tool_name(payload), read_arguments(payload.get("tool_input"))
    given: dict[str, object]
    if arguments.patch:
        headings = re.findall(r"(?m)\A.+|^\*\*\* .+", arguments.patch)
        given = {"command": "\n".join(headings)}
    elif arguments.paths:
        given = {"paths": list(arguments.paths)}
    else:
        given = {"command": arguments.command}
    if is_own_tool(name) or not any(given.values()):
        return None
    data = {"tool_name": name, "tool_input": given}
    return HookEvent(BEFORE_TOOL, data | {"agent_id": payloads.text_of(payload, "agent_id")})


def subagent_start(payload: Payload) -> HookEvent | None:
    subagent = payloads.text_of(payload, "agent_id")
    # Claude Code's own helpers have an empty type.
    if subagent is None or payload.get("agent_type") == "":
        return None
    return HookEvent(SUBAGENT_START, {"agent_id": subagent})


def standard_denial(event_name: str, reason: str) -> dict[str, Any] | None:
    """Nothing, rather than "allow", for a call that may run: that would skip the user's consent."""
    if not reason:
        return None
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event_name, **decision}}


def standard_reply(event_name: str, text: str) -> dict[str, Any] | None:
    """The reply of an agent that names its events as Claude Code does."""
    reply = standard_denial if event_name == "PreToolUse" else payloads.standard_reply
    return reply(event_name, text)


def ask(event: dict[str, Any], environment: Mapping[str, str], deadline: float) -> str:
    """The server's answer, or nothing. The hook that follows the call reports a server's fault."""
    if not event["contextLimit"]:
        return ""
    try:
        address = ServerAddress.from_environment(environment)
        if (
            time.time() - Spool.of(data_home(environment), address).last_added()
            < _LEFT_ALONE_SECONDS
        ):
            return ""
        data = shortened(event["data"])
        if not address.is_local:
            patterns = excluded_paths(environment.get("AGENTMEMORY_EXCLUDE_PATHS", ""))
            data = redacted({"data": data | withhold_excluded(data, patterns)})["data"]
        return context_of(post(address, event | {"data": data}, deadline, ROUTE))
    except (SettingsError, UnavailableError):
        return ""
