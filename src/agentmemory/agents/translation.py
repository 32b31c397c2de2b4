"""Turns an agent's payload into the body of `POST /hook`, and the answer into what is printed.

The full hook does this itself, and the server does it for the relay. So nothing here reads the
process's own folder, clock or settings.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from agentmemory.agents import questions
from agentmemory.agents.hosts.claude_code import hook as claude_code
from agentmemory.agents.hosts.codex import hook as codex
from agentmemory.agents.hosts.copilot import hook as copilot
from agentmemory.agents.hosts.cursor import hook as cursor
from agentmemory.agents.hosts.gemini import hook as gemini
from agentmemory.agents.hosts.opencode import hook as opencode
from agentmemory.agents.payloads import HookEvent, Host, Payload, Reply, text_of
from agentmemory.common.clock import from_millis, to_iso
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.events import REPLY, SESSION_START
from agentmemory.common.project_identity import Checkout, identify_project
from agentmemory.common.tool_calls.exclusions import excluded_paths, withhold_excluded

HOSTS = {
    each.HOST.name: each.HOST for each in (claude_code, codex, gemini, cursor, opencode, copilot)
}
# Set by `agentmemory doctor`: the server answers as usual and stores nothing.
PROBE_VARIABLE = "AGENTMEMORY_HOOK_PROBE"
SERVER_SECONDS = 1.2


class Invocation(NamedTuple):
    """One run of the hook: who sent what, and when."""

    host: Host
    # The agent's own name for the event.
    name: str
    payload: Payload
    millis: int

    def event(self) -> HookEvent | None:
        read = self.host.readers.get(self.name)
        return read(self.payload) if read else None

    def output(self, context: str) -> bytes:
        reply: Reply = self.host.reply(self.name, context)
        lines = [] if reply is None else reply if isinstance(reply, list) else [reply]
        # ASCII escapes survive whatever encoding the agent reads with.
        return "".join(json.dumps(line) + "\n" for line in lines).encode()

    def named_folder(self, variables: Mapping[str, str]) -> str | None:
        """Where the agent works. If it does not say, that is where it started the hook."""
        roots = self.payload.get("workspace_roots")
        if isinstance(roots, list) and roots and isinstance(roots[0], str):
            # Cursor writes a Windows folder as /c:/dev/shop.
            return roots[0][1:] if roots[0][:1] + roots[0][2:3] == "/:" else roots[0]
        return text_of(self.payload, "cwd") or variables.get("CLAUDE_PROJECT_DIR")

    def body(
        self,
        event: HookEvent | None,
        folder: str,
        checkout: Checkout | None,
        settings: Mapping[str, str],
    ) -> dict[str, Any] | None:
        """None for an event that is not recorded. Of git, it has what two small files give."""
        if event is None or settings.get("AGENTMEMORY_SDK_CHILD") == "1":
            return None
        project = identify_project(folder, settings, checkout)
        now = to_iso(from_millis(self.millis))
        named = text_of(self.payload, "conversation_id", "session_id", "sessionId")
        patterns = excluded_paths(settings.get("AGENTMEMORY_EXCLUDE_PATHS", ""))
        only_asks = event.hook_type in questions.HOOK_TYPES
        data = event.data if only_asks else withhold_excluded(event.data, patterns)
        if subagent := event.data.get("agent_id"):
            data["agent_id"] = subagent  # Withholding keeps only the call.
        return {
            "hookType": event.hook_type,
            "sessionId": event.session_id or named or f"{self.host.name}-{project.name}-{now[:10]}",
            "project": project.name,
            "projectRoot": project.root,
            "projectRemote": project.remote,
            "cwd": folder,
            "timestamp": event.at or now,
            "data": data,
            "eventId": event.event_id,
            "source": self.host.name,
            "agentId": settings.get("AGENT_ID"),
            "contextLimit": self.host.context_limits.get(self.name, 0),
            "probe": PROBE_VARIABLE in settings,
            "git": checkout and {"root": str(checkout.root), "branch": checkout.branch},
        }


def read_invocation(agent: str, data: bytes, millis: int) -> Invocation:
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), errors="replace"))
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError("The hook's input was not a JSON object.")
    name = text_of(payload, "hook_event_name", "hookEventName") or ""
    return Invocation(_sender(HOSTS[agent], payload), name, payload, millis)


def runs_git(body: Mapping[str, Any]) -> bool:
    """Git itself runs only when a session starts and when a turn ends."""
    return bool(body["git"]) and body["hookType"] in (SESSION_START, REPLY)


def server_seconds(settings: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):  # The server refuses a bad value, and says why.
        if 0 < (seconds := float(settings["AGENTMEMORY_HOOK_TIMEOUT"])) <= 60:
            return seconds
    return SERVER_SECONDS


def _sender(named: Host, payload: Payload) -> Host:
    """Cursor and VS Code read Claude Code's hook settings too, with their own payloads."""
    if "cursor_version" in payload:
        return cursor.HOST
    if named is claude_code.HOST and claude_code.is_vs_code(payload):
        return claude_code.VS_CODE
    return named
