"""The project of a tool call that names none."""

import json
from dataclasses import dataclass
from datetime import timedelta

from agentmemory.capture.projects.api import look_up_project, register_project
from agentmemory.capture.sessions.api import session_list
from agentmemory.common.clock import to_iso
from agentmemory.common.project_identity import ProjectIdentity
from agentmemory.core.operations import OPERATIONS, Body, Handler, Operation
from agentmemory.server.tenants import Caller

# A default would make the export or the log partial.
_ACROSS_PROJECTS = ("memory_export", "memory_audit")
# A tool call follows a prompt or another call, and the hook saw both.
_RECENT = timedelta(minutes=10)


@dataclass(frozen=True)
class DefaultProject:
    """What an MCP client knows of where its agent works, which may be nothing."""

    identity: ProjectIdentity | None = None
    # Without an identity: the agent whose latest hook event shows where it works.
    hooks_of: str | None = None

    def name(self, caller: Caller, *, register: bool) -> str | None:
        if self.identity:
            handler = register_project if register else look_up_project
            return str(run_handler(caller, handler, self.identity._asdict())["project"])
        if not (self.hooks_of and caller.tenants.exists(caller.tenant)):
            return None
        since = to_iso(caller.tenants.workspace(caller.tenant).clock() - _RECENT)
        recent = {"source": self.hooks_of, "since": since, "author": caller.author}
        found = run_handler(caller, session_list, recent)["sessions"]
        projects = {each["project"] for each in found if each.get("author") == caller.author}
        # With two windows at work, the call could be from either.
        return projects.pop() if len(projects) == 1 else None


def takes_default(operation: Operation) -> bool:
    fields = operation.input.model_fields
    # To a deletion that names nothing else, a project would mean all of its records.
    is_sweeping = operation.effect == "delete" and not any(f.is_required() for f in fields.values())
    return "project" in fields and not is_sweeping and operation.tools[0] not in _ACROSS_PROJECTS


def with_global_notice(reply: bytes) -> bytes:
    """A write's reply, which says so if the record that it holds has no project."""
    body = json.loads(reply)
    records = [value for value in body.values() if isinstance(value, dict) and "id" in value]
    if not records or any(record.get("project") for record in records):
        return reply
    body["notice"] = (
        "No project is known here, so this record is global: every project shares it. If it is "
        "about one repository, forget it and save it again with that folder's name as `project`."
    )
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def run_handler(caller: Caller, handler: Handler, payload: Body) -> Body:
    return dict(json.loads(caller.run(OPERATIONS[handler.__name__], payload).json()))
