"""Writes the reference pages from the code: `python scripts/reference.py`."""

import inspect
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from pydantic import AliasChoices

from agentmemory.cli.main import cli
from agentmemory.core.operations import OPERATIONS, Operation
from agentmemory.core.schemas import input_schema
from agentmemory.server.features import load_features
from agentmemory.server.web.openapi import OTHER_ROUTES
from agentmemory.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
NOTE = "<!-- Written by scripts/reference.py. Change the code, then run it. -->"

REST_INTRODUCTION = """\
Routes are under `/agentmemory`, and `/agentmemory/openapi.json` describes them for machines. A GET
takes its fields in the query string, and other methods as a JSON object.

- Fields are camelCase; snake_case works too. A list may be an array or comma-separated text.
  Unknown fields are ignored, except by `/forget`. Times are ISO 8601, and UTC if they name no zone.
- Every route also takes `agentId` and `tenant_id`; see [security](../security.md).
- A failure is a 4xx or 5xx with `{"success": false, "error": "...", "code": "..."}`. The codes are
  `invalid_input`, `unauthorized`, `forbidden`, `not_found`, `method_not_allowed`, `conflict`,
  `too_large`, `busy`, `unavailable`, `storage_failure` and `internal_error`.

Outside the prefix are `POST /mcp` ([MCP](mcp.md)), `GET /metrics` (Prometheus), `GET /viewer`, and
the live stream.

## Live stream

`/stream/mem-live/viewer` is a WebSocket. It takes the secret as a Bearer header or as `?token=`,
and also `?tenant_id=` and `?agentId=`. Every frame is JSON with a rising `seq`.

| Frame `type` | Sent | Holds |
|---|---|---|
| `raw_observation`, `compressed_observation` | both, for each new observation | `data.observation` |
| `change` | for any other change | `action` (`created`, `updated`, `deleted`), `kind`, `id`, `record` |
| `hello` | first, with `?hello=true` | the present `seq` |
| `reset` | when frames were missed for good | the `seq` to go on from; reload what you show |

Reconnect with `?since=<seq>` to fill a gap. The server keeps the last 10,000 frames until it stops.
"""  # noqa: E501
MCP_INTRODUCTION = """\
The tools are served over Streamable HTTP at `POST /mcp`, over stdio by `agentmemory mcp`, and to
the `@agentmemory/mcp` bridge. A result is the JSON of the matching route, as text.
All can be called under any [list](../agents.md#tools), and `lean` reaches them through
`memory_tools`. Every tool also takes `agentId`. [Agents](../agents.md) says how to connect one.
"""
SETTINGS_INTRODUCTION = """\
Settings come from the environment and from `.env` in the data folder; the environment wins. The
server, the commands and the hook all read both. `agentmemory config show` prints what is in force,
and `agentmemory config set NAME VALUE` edits the file. The server reads its settings at start.

`.env` holds one `NAME=value` on each line, as UTF-8 or UTF-16. `#` starts a comment, quotes are
removed, and nothing is expanded. A blank value counts as unset.

Some variables are markers, not settings. The hook ignores events while `AGENTMEMORY_SDK_CHILD` is
`1`, as Node's hooks do, and `agentmemory doctor` sets `AGENTMEMORY_HOOK_PROBE` for its trial event.
The Claude Code plugin sets `AGENTMEMORY_PLUGIN_NOTE` to learn how to start the relay.
"""


def table(headings: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [headings, ("---",) * len(headings), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join("| " + " | ".join(line) + " |" for line in cells) if rows else ""


def type_of(field: dict[str, Any]) -> str:
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "anyOf" in field:
        return " or ".join(map(type_of, field["anyOf"]))
    if field.get("type") == "array":
        return f"list of {type_of(field.get('items', {}))}"
    if names := field.get("properties"):
        return f"`{{{', '.join(name for name in names if name != 'agentId')}}}`"
    return "time" if field.get("format") == "date-time" else str(field.get("type", "any"))


def fields_table(model: Any, defaults: Any = ()) -> str:
    schema, rows = input_schema(model), []
    for name, field in schema["properties"].items():
        default = dict(defaults).get(name, field.get("default"))
        shown = "" if default in (None, "") else f"`{json.dumps(default)}`"
        needed = "required" if name in schema.get("required", ()) else shown
        if name != "agentId":
            rows.append((f"`{name}`", type_of(field), needed, field.get("description", "")))
    return table(("Field", "Type", "Default", "Meaning"), rows)


def area(operation: Operation) -> str:
    package = operation.handler.__module__.split(".")[1]
    return "Compatibility" if package == "compat" else package.capitalize()


def rest_page() -> Iterator[str]:
    yield REST_INTRODUCTION
    entries = [
        (area(each), each.routes, each.description, each.input)
        for each in OPERATIONS.values()
        if each.routes
    ]
    entries += [("Server", [route], about, model) for route, _, about, model in OTHER_ROUTES]
    for title in sorted({entry[0] for entry in entries}):
        yield f"## {title}"
        in_area = (entry[1:] for entry in entries if entry[0] == title)
        for routes, about, model in sorted(in_area, key=lambda entry: entry[0][0].split()[::-1]):
            yield "### " + ", ".join(f"`{route}`" for route in routes)
            yield about
            yield fields_table(model) if model else ""


def mcp_page() -> Iterator[str]:
    yield MCP_INTRODUCTION
    tools = sorted((each for each in OPERATIONS.values() if each.tools), key=lambda e: e.tools[0])
    titles = {
        "core": "In `core`",
        "standard": "Added by `standard`",
        "all": "Added by `all`",
        "memxcore": "In `memxcore`",
    }
    for tool_list, title in titles.items():
        yield f"## {title}"
        for operation in (each for each in tools if each.tool_list == tool_list):
            yield "### " + ", ".join(f"`{name}`" for name in operation.tools)
            yield operation.description
            yield fields_table(operation.input, operation.tool_defaults)


def command_help(command: click.Command, name: str, parent: click.Context | None) -> Iterator[str]:
    context = click.Context(
        command, parent, name, terminal_width=96, max_content_width=96, **command.context_settings
    )
    yield f"## `{context.command_path}`"
    yield f"```text\n{command.get_help(context)}\n```"
    if isinstance(command, click.Group):
        for child_name in command.list_commands(context):
            if child := command.get_command(context, child_name):
                yield from command_help(child, child_name, context)


def settings_page() -> Iterator[str]:
    yield SETTINGS_INTRODUCTION
    for group in Settings.__bases__:
        rows = []
        for field in group.model_fields.values():
            assert isinstance(field.validation_alias, AliasChoices)
            names = ", ".join(f"`{name}`" for name in field.validation_alias.choices)
            default = field.default
            if isinstance(default, tuple):
                default = ",".join(default)
            elif isinstance(default, Path):
                default = default.as_posix()
            shown = json.dumps(default) if isinstance(default, bool) else default
            rows.append((names, "" if shown in (None, "") else f"`{shown}`", field.description))
        yield "## " + re.sub("Settings$", "", group.__name__)
        yield inspect.getdoc(inspect.getmodule(group)) or ""
        yield table(("Variable", "Default", "Meaning"), rows)


def pages() -> dict[Path, str]:
    load_features()
    contents = {
        "configuration.md": ("Configuration", settings_page()),
        "reference/rest.md": ("REST reference", rest_page()),
        "reference/mcp.md": ("MCP reference", mcp_page()),
        "reference/cli.md": ("Command reference", command_help(cli, "agentmemory", None)),
    }
    return {
        DOCS / name: "\n\n".join(filter(None, map(str.strip, [f"# {title}", NOTE, *parts]))) + "\n"
        for name, (title, parts) in contents.items()
    }


if __name__ == "__main__":
    if sys.argv[1:] == ["--check"]:
        stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
        sys.exit(f"Out of date: {', '.join(stale)}. Run this without --check." if stale else 0)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
