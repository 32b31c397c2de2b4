"""Keeps up with the to-do lists and tickets that an agent writes while it works."""

import json
import re
from contextlib import suppress

from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind

_FINISHED = ("completed", "done", "cancelled", "deleted")
_TITLE_OPTION = re.compile(r"""(?:--title[= ]|-t |create )(["'])(.+?)\1""")
_CUTS = {"head", "cat"}
_TICKET_ID = re.compile(r"(?:issue: |/issues/)([\w.-]+)")
_TICKET_DECORATION = re.compile(r"\[[^\]]*\]|^title:")


class OpenItems:
    """Give it every tool call that succeeded, in order."""

    def __init__(self) -> None:
        self._listed: list[str] = []
        self._tracked: dict[str, str] = {}

    def items(self) -> list[str]:
        return [one_line(item, 160) for item in (*self._listed, *self._tracked.values())]

    def drop_plan(self) -> None:
        """Agents leave a list unticked once they have moved on. A filed ticket stays open."""
        self._listed = []
        self._tracked = {
            key: text for key, text in self._tracked.items() if key.startswith("ticket ")
        }

    def add(self, call: ToolCall) -> bool:
        """Return whether the call may have added an item."""
        tracked = len(self._tracked)
        if call.kind is ToolKind.PLAN:
            self._planned(call)
        for step in shell.steps(call.command):
            if step.action in ("bd create", "gh issue create", "glab issue create"):
                self._filed(" ".join(step.words), call.output)
            elif step.action in ("bd close", "gh issue close", "glab issue close"):
                for ticket in step.words[2:]:
                    self._tracked.pop(f"ticket {ticket}", None)
        return call.kind is ToolKind.PLAN or len(self._tracked) >= max(tracked, 1)

    def _planned(self, call: ToolCall) -> None:
        given = call.arguments
        whole_list = given.get("todos", given.get("plan"))
        if isinstance(whole_list, list):
            self._listed = [
                str(text)
                for item in whole_list
                if isinstance(item, dict) and item.get("status") not in _FINISHED
                if (text := item.get("content") or item.get("step") or item.get("description"))
            ]
        elif "taskid" in given:
            if given.get("status") in _FINISHED:
                self._tracked.pop(str(given["taskid"]), None)
        elif "subject" in given and (number := re.search(r"\d+", call.output)):
            self._tracked[number[0]] = str(given["subject"])

    def _filed(self, command: str, output: str) -> None:
        title, ticket = _TITLE_OPTION.search(command), _TICKET_ID.search(output)
        if title and ticket:
            self._tracked[f"ticket {ticket[1]}"] = f"filed issue {ticket[1]}, “{title[2]}”"


def ticket_title(call: ToolCall, prompt: str) -> str | None:
    """The title of a ticket that the prompt names only by its id, once the agent looks it up."""
    for step in shell.steps(call.command)[:1]:
        if not re.fullmatch(r"bd show|(?:gh|glab|jira) (?:issue|pr) view", step.action):
            continue
        # These print some other part of it, such as its comments.
        if (
            step.flags & {"--comments", "-c", "--jq", "-q", "--template"}
            or set(step.filters) - _CUTS
        ):
            continue
        for ticket in set(re.findall(r"\w[\w.-]*\w|\d", prompt[:2000])).intersection(
            step.words[2:]
        ):
            if title := _title_in(call.output.strip(), ticket):
                return one_line(f"{'#' * ticket.isdigit()}{ticket}: {title}", 120)
    return None


def _title_in(output: str, ticket: str) -> str:
    if output.startswith(("{", "[")):
        with suppress(ValueError, RecursionError, KeyError, TypeError):  # Cut short, or no title.
            return str(json.loads(output)["title"])
        return ""
    first_line = output.partition("\n")[0].replace(ticket, "", 1)
    return re.sub(r"^\W+", "", _TICKET_DECORATION.sub("", first_line[:300])).strip()
