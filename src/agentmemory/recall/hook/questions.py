"""The two moments at which the hook only asks: before a tool call, and when a subagent starts.

They have a route of their own, so that a server too old to know them stores nothing either.
"""

from typing import Literal

from agentmemory.common.events import SUBAGENT_START
from agentmemory.common.json_values import as_text
from agentmemory.common.tool_calls.call import read_tool_call
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.api import HookInput, briefing_for, project_of


class QuestionInput(HookInput):
    hook_type: Literal["pre_tool_use", "subagent_start"]


@operation("POST /hook/ask", effect="write")
def hook_ask(call: Call, request: QuestionInput) -> Body:
    """Get in `context` the reason to stop a tool call that is about to run, or the note for a
    subagent that starts. It is usually empty. The event itself is not stored."""
    project = project_of(call, request, register=False)
    briefing = briefing_for(call, request, project)
    if request.hook_type == SUBAGENT_START:
        return ok(context=briefing.on_subagent_start())
    name, given = as_text(request.data.get("tool_name")), request.data.get("tool_input")
    return ok(context=briefing.before_tool_call(read_tool_call(name, given, None, failed=False)))
