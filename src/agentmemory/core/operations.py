"""The operation registry. REST, MCP, OpenAPI, the CLI and the reference docs derive from it."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_type_hints

from pydantic_core import to_json

from agentmemory.common.json_values import well_formed
from agentmemory.common.redaction import redact_json
from agentmemory.core.extension_points import before_operation
from agentmemory.core.inputs import Input, parse
from agentmemory.core.workspace import Call, Workspace
from agentmemory.store.query import EVERY_AGENT, UNOWNED
from agentmemory.store.reader import Reader

Body = dict[str, Any]
Effect = Literal["read", "write", "delete"]
# Each of the first three holds those before it. `memxcore` stands apart.
ToolList = Literal["core", "standard", "all", "memxcore"]


@dataclass(frozen=True, slots=True)
class Reply:
    """A handler returns this in place of a bare body when the HTTP status varies."""

    body: Body
    status: int = 200

    def json(self) -> bytes:
        return to_json(self.body, by_alias=True, exclude_none=True, inf_nan_mode="null")


@dataclass(frozen=True, slots=True)
class StreamedReply:
    """JSON too large to hold in memory."""

    chunks: Iterable[bytes]
    status: int = 200

    def json(self) -> bytes:
        return b"".join(self.chunks)


Handler = Callable[[Call, Any], Body | Reply | StreamedReply]
H = TypeVar("H", bound=Handler)

OPERATIONS: dict[str, "Operation"] = {}


@dataclass(frozen=True, slots=True)
class Operation:
    name: str
    description: str
    input: type[Input]
    handler: Handler
    effect: Effect
    routes: Sequence[str]
    status: int
    tools: Sequence[str]
    tool_list: ToolList
    tool_defaults: Mapping[str, object]
    filters_by_agent: bool
    admin: bool

    def validate(self, payload: object) -> Input:
        payload = well_formed(payload)
        if self.effect == "write":
            # Before the handler, so that nothing it cuts or derives can hold part of a secret.
            payload = redact_json(payload)
        return parse(self.input, payload)

    def run(
        self,
        workspace: Workspace,
        payload: object,
        *,
        read_only: bool = False,
        admin: bool = True,
        author: str | None = None,
    ) -> Reply | StreamedReply:
        request = self.validate(payload)
        call = self._call(workspace, request, read_only, admin, author)
        for adjust in before_operation:
            adjust(call, request)
        result = self.handler(call, request)
        return Reply(result, self.status) if isinstance(result, dict) else result

    def _call(
        self, workspace: Workspace, request: Input, read_only: bool, admin: bool, author: str | None
    ) -> Call:
        named = request.agent_id
        records = visible_records(
            workspace,
            named,
            narrow=self.filters_by_agent,
            orphans=getattr(request, "include_orphans", False),
        )
        agent = workspace.settings.agent_id if named in (None, EVERY_AGENT) else named
        now = workspace.clock()
        return Call(
            workspace,
            self.name,
            agent,
            records,
            now,
            read_only=read_only,
            admin=admin,
            author=author,
        )


def visible_records(
    workspace: Workspace, named_agent: str | None, *, narrow: bool, orphans: bool = False
) -> Reader:
    """The one agent filter: a named agent wins, `*` lifts it, and isolation applies it always."""
    settings = workspace.settings
    if settings.agent_scope == "isolated":
        agent = named_agent or settings.agent_id
    else:
        agent = named_agent if narrow else None
    if agent is None or agent == EVERY_AGENT:
        return workspace.store.records
    return workspace.store.records.seen_by([agent, UNOWNED] if orphans else [agent])


def operation(
    *routes: str,
    effect: Effect,
    status: int = 200,
    tools: Sequence[str] = (),
    tool_list: ToolList = "standard",
    tool_defaults: Mapping[str, object] | None = None,
    filters_by_agent: bool = False,
    admin: bool = False,
) -> Callable[[H], H]:
    """Declare `handler(call, request)` as an operation.

    The function's name is the operation's name in the audit log, its docstring is the description
    that people and models read, and the type of `request` is its input.

    routes: such as "POST /remember" or "PATCH /actions/<actionId>", under /agentmemory.
    tools: its MCP name, then any aliases. `tool_list` is the smallest list that shows it.
    tool_defaults: arguments that differ by default when a model calls, such as a compact format.
    filters_by_agent: `agentId` narrows what it reads even when agents are not isolated.
    admin: needs the server's own secret, since it reaches beyond one tenant or into the disk.
    """

    def register(handler: H) -> H:
        name = handler.__name__
        if name in OPERATIONS:
            raise TypeError(f"Two operations are named {name}")
        OPERATIONS[name] = Operation(
            name=name,
            description=" ".join((inspect.getdoc(handler) or "").split()),
            input=get_type_hints(handler)["request"],
            handler=handler,
            effect=effect,
            routes=routes,
            status=status,
            tools=tools,
            tool_list=tool_list,
            tool_defaults=tool_defaults or {},
            filters_by_agent=filters_by_agent,
            admin=admin,
        )
        return handler

    return register


def ok(**fields: object) -> Body:
    return {"success": True, **fields}
