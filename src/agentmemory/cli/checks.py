"""The checks behind `agentmemory doctor`. They use what agents use, and store nothing."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from agentmemory.agents import autostart
from agentmemory.agents.setup import entries
from agentmemory.agents.setup.agent import Agent, HookFile
from agentmemory.agents.setup.programs import Programs
from agentmemory.agents.spool import Spool
from agentmemory.agents.translation import PROBE_VARIABLE
from agentmemory.cli.connection import Connection
from agentmemory.client.address import ServerAddress, ServerDownError
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.home import data_home

Status = Literal["ok", "warn", "fail"]

_SECONDS = 90
# Settings from the first release lack these, and capture is whole without them.
_OPTIONAL_EVENTS = ("PreToolUse", "BeforeTool", "SubagentStart")
_PROBE_ATTEMPTS = 3
_START_SERVER = "To have it start by itself, run `agentmemory setup --start on-demand`."


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    message: str
    remedy: str | None = None


def check_mcp(programs: Programs) -> Finding:
    opening = {"protocolVersion": "2025-11-25", "capabilities": {}}
    search = {"name": "memory_smart_search", "arguments": {"query": os.urandom(8).hex()}}
    calls: tuple[tuple[str, object], ...] = (
        ("initialize", opening),
        ("tools/list", {}),
        ("tools/call", search),
    )
    lines = (
        json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        for number, (method, params) in enumerate(calls)
    )
    output, problem = _run([*programs.cli, "mcp", "--all-projects"], "\n".join(lines))
    try:
        _, listed, found = (json.loads(line)["result"] for line in output.splitlines())
    except (ValueError, KeyError):
        message = f"`agentmemory mcp` gave no usable answer. {problem}"
        return Finding("mcp", "fail", message, "Correct that, or reinstall agentmemory.")
    if found.get("isError"):
        text = found["content"][0]["text"].removeprefix("Error: ")
        return Finding("mcp", "fail", text, "Correct the server finding first.")
    return Finding("mcp", "ok", f"Listed {len(listed['tools'])} tools and ran a search over stdio.")


def check_hook(programs: Programs) -> Finding:
    came_back, remark = _probe_hook(programs.relay_words("claude-code"), "UserPromptSubmit")
    if not came_back:
        return Finding("hook", "fail", remark, "Correct the server finding first, if there is one.")
    return Finding("hook", "ok", f"An event was recorded, read back and undone. {remark}".strip())


def server_failure(
    error: Exception, environment: dict[str, str], address: ServerAddress
) -> Finding:
    remedy = "Check AGENTMEMORY_URL and AGENTMEMORY_SECRET with `agentmemory config show`."
    if address.is_local and isinstance(error, ServerDownError):
        log = data_home() / autostart.LOG_NAME
        remedy = f"It should start on demand: {log} says why it did not."
        remedy = remedy if autostart.is_enabled(environment) else _START_SERVER
    return Finding("server", "fail", str(error), remedy)


def check_health(health: dict[str, Any]) -> Iterator[Finding]:
    """The server's own account of its database, jobs, model and the rest."""
    storage, jobs, search = (health.get(name, {}) for name in ("storage", "jobs", "search"))
    summaries = {
        "storage": f"{storage.get('path')}, {storage.get('bytes', 0) / 1e6:.1f} MB.",
        "jobs": f"{jobs.get('pending')} pending, {jobs.get('failed')} failed.",
        "search": " ".join(filter(None, (search.get("mode"), search.get("model")))) + ".",
    }
    problems = [each for each in health.get("problems", []) if each["section"] != "spool"]
    for problem in problems:
        status: Status = "fail" if problem["severity"] == "critical" else "warn"
        yield Finding(problem["section"], status, problem["message"], problem["remedy"])
    troubled = {problem["section"] for problem in problems}
    yield from (
        Finding(name, "ok", text) for name, text in summaries.items() if name not in troubled
    )


def check_spool(address: ServerAddress) -> Finding:
    spool = Spool.of(data_home(), address)
    state = spool.state()
    last = (
        f" Last trouble, at {state.last_error_at}: {state.last_error}" if state.last_error else ""
    )
    if state.dropped:
        return Finding(
            "spool",
            "warn",
            f"{state.dropped} events were lost and {state.waiting} are waiting.{last}",
            f"`agentmemory import` recovers them from transcripts. Delete {spool.notes_file} to "
            "reset the count.",
        )
    if state.waiting:
        message = f"{state.waiting} events are waiting.{last}"
        return Finding("spool", "warn", message, "They arrive once the server takes events again.")
    return Finding("spool", "ok", "No events are waiting.")


def check_agent(agent: Agent, programs: Programs, server: Connection | None) -> Finding:
    """Whether the agent, started in the working folder, would reach memory."""

    def finding(status: Status, message: str, remedy: str | None = None) -> Finding:
        return Finding(agent.name, status, message, remedy)

    set_up = f"Run `agentmemory setup {agent.name}`."
    try:
        installed = entries.inspect(agent)
        obstacles = list(agent.obstacles(Path.cwd()))
        has_plugin = agent.has_plugin(Path.cwd())
    except (InvalidInputError, OSError) as error:
        return finding("warn", str(error), "Correct the file, or check its entries by hand.")
    command = installed.mcp_command
    if command and not shutil.which(command[0]):
        return finding("fail", f"Its MCP entry starts {command[0]}, which is gone.", set_up)
    if not (installed.has_mcp_entry or has_plugin):
        return finding("warn", f"{agent.title} has no MCP entry for agentmemory.", set_up)
    if installed.is_mcp_disabled:
        return finding("warn", "Our MCP entry is turned off.", f"Turn it on in {agent.mcp_file}.")
    if agent.hooks is None:
        return finding("ok", "MCP is set up. It has no hooks, so only what it saves is kept.")
    host = agent.hooks.host
    missing = [event for event in host.readers if event not in installed.hook_commands]
    hook: list[str] | str
    if isinstance(agent.hooks, HookFile):
        if installed.hook_file != agent.hooks.text(programs):
            state = "is not what this installation writes" if installed.hook_file else "is missing"
            return finding("warn", f"{agent.hooks.file} {state}.", set_up)
        hook = programs.relay_words(host.name)
    elif has_plugin and not installed.hook_commands:
        path = os.pathsep.join([*os.get_exec_path(), str(Path.home() / ".local" / "bin")])
        if not (program := shutil.which("agentmemory-hook", path=path)):
            return finding("fail", "Its plugin cannot find agentmemory on the PATH.", set_up)
        hook = [program, host.name]
    elif needed := [event for event in missing if event not in _OPTIONAL_EVENTS]:
        return finding("warn", f"Our hook is missing from {', '.join(needed)}.", set_up)
    else:
        hook = installed.hook_commands[agent.probe_event]
    came_back, remark = _probe_hook(hook, agent.probe_event) if server else (True, "")
    if not came_back:
        return finding("fail", f"Its hook command does not work. {remark}", set_up)
    # Only a warning: it may be meant, or be lifted by a flag that the agent is started with.
    if obstacles:
        return finding("warn", *(" ".join(parts) for parts in zip(*obstacles, strict=True)))
    if installed.has_node_hooks:
        remedy = f"Remove them from {agent.hooks.file}."
        return finding("warn", "The Node hook scripts also run, so events come twice.", remedy)
    more = _gain_from_setup(agent, programs, installed.hook_commands, missing)
    if server is None:
        return finding("ok", f"MCP and hooks are set up.{more}")
    sessions = server.call("GET /sessions", {"source": host.name, "limit": 1})["sessions"]
    if not sessions:
        remedy = f"Restart {agent.title}, and give it a prompt."
        return finding("warn", "Its hook works, but nothing has been captured yet.", remedy + more)
    last = sessions[0].get("updatedAt") or sessions[0]["startedAt"]
    return finding("ok", f"MCP is set up and its hook works. Last capture: {last}.{more}")


def _gain_from_setup(
    agent: Agent, programs: Programs, commands: dict[str, str], missing: list[str]
) -> str:
    """What entries that work, but are from an earlier release or installation, go without."""
    gains = [f"to add {' and '.join(missing)}"] if commands and missing else []
    if not all(map(programs.starts_our_relay, commands.values())):
        gains.append("to make its hook several times quicker")
    return f" Run `agentmemory setup {agent.name}` again {', and '.join(gains)}." if gains else ""


def _probe_hook(command: list[str] | str, event: str) -> tuple[bool, str]:
    """Whether the event came back, and what the hook said of any trouble.

    The server answers a probe with its session's id.
    """
    token = f"doctor-{os.urandom(8).hex()}"
    payload = {
        "hook_event_name": event,
        "session_id": token,
        "cwd": str(Path.cwd()),
        "prompt": "Is memory working?",
        "tool_name": "Shell",
    }
    # The hook gives up quickly, and one slow moment is not a fault.
    for _ in range(_PROBE_ATTEMPTS):
        output, problem = _run(command, json.dumps(payload))
        if token in output:
            return True, problem
    return False, f"The event did not come back. {problem}".strip()


def _run(command: list[str] | str, stdin: str) -> tuple[str, str]:
    """Return stdout and the last line of stderr. Agents run a line of text through a shell."""
    if isinstance(command, str) and command.startswith("& "):
        command = ["powershell", "-NoProfile", "-Command", command]
    try:
        result = subprocess.run(
            command,
            shell=isinstance(command, str),
            input=stdin,
            env={**os.environ, PROBE_VARIABLE: "1"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return "", str(error)
    return result.stdout, result.stderr.strip().rpartition("\n")[2]
