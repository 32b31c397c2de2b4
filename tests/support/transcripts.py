"""Small made-up transcripts, one for each agent, all telling the same short story."""

import json

CWD = "/home/dev/shop"
PROMPT = "Make the invoice totals round to cents"
RED = "E   ValueError: could not convert '1,20' to a price\n1 failed, 4 passed in 0.21s"
GREEN = "5 passed in 0.19s"
REPLY = "Totals now round to cents."


def at(second):
    return f"2026-03-02T09:{second // 60:02}:{second % 60:02}.000Z"


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def claude_line(second, kind, content, session="claude-1", **extra):
    return {
        "type": kind,
        "uuid": f"u{second}",
        "sessionId": session,
        "timestamp": at(second),
        "cwd": CWD,
        "gitBranch": "rounding",
        "message": {"role": kind, "content": content},
        **extra,
    }


def claude_call(second, name, arguments, output, failed=False, **extra):
    use = {"type": "tool_use", "id": f"toolu_{second}", "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": output}
    return [
        claude_line(second, "assistant", [{"type": "text", "text": "Let me see."}, use], **extra),
        claude_line(second + 1, "user", [{**result, "is_error": failed}], **extra),
    ]


def claude_lines():
    edit = {"file_path": f"{CWD}/src/totals.py", "old_string": "sum", "new_string": "round(sum)"}
    return [
        {"type": "file-history-snapshot", "snapshot": {}},
        claude_line(0, "user", PROMPT),
        {"type": "progress", "data": {"message": "working"}},
        *claude_call(10, "Bash", {"command": "pytest -q"}, f"Exit code 1\n{RED}", failed=True),
        *claude_call(20, "Edit", edit, "The file has been updated."),
        *claude_call(30, "Bash", {"command": "pytest -q"}, [{"type": "text", "text": GREEN}]),
        claude_line(40, "assistant", [{"type": "text", "text": REPLY}]),
    ]


def codex_lines():
    def item(second, layer, **payload):
        return {"timestamp": at(second), "type": layer, "payload": payload}

    def said(second, role, text):
        content = [{"type": "input_text", "text": text}]
        return item(second, "response_item", type="message", role=role, content=content)

    def call(second, kind, name, output, **given):
        return [
            item(second, "response_item", type=kind, name=name, call_id=f"c{second}", **given),
            item(
                second + 1,
                "response_item",
                type=f"{kind}_output",
                call_id=f"c{second}",
                output=output,
            ),
        ]

    patch = "*** Begin Patch\n*** Update File: src/totals.py\n-sum\n+round(sum)\n*** End Patch"
    old_shell = json.dumps({"command": ["bash", "-lc", "pytest -q"]})
    old_output = json.dumps({"output": RED, "metadata": {"exit_code": 1}})
    new_output = f"Wall time: 1 seconds\nProcess exited with code 0\nOutput:\n{GREEN}"
    return [
        item(0, "session_meta", id="codex-1", cwd=CWD, git={"branch": "rounding"}),
        said(0, "developer", "Follow the sandbox rules."),
        said(0, "user", "<environment_context>bash</environment_context>"),
        said(0, "user", PROMPT),
        item(0, "event_msg", type="user_message", message=PROMPT),
        *call(10, "function_call", "shell", old_output, arguments=old_shell),
        *call(20, "custom_tool_call", "apply_patch", "Success.", input=patch),
        *call(30, "function_call", "exec_command", new_output, arguments='{"cmd":"pytest -q"}'),
        item(31, "event_msg", type="item_completed", item={"type": "CommandExecution"}),
        item(40, "event_msg", type="agent_message", message=REPLY),
        said(40, "assistant", REPLY),
    ]


def gemini_lines():
    def call(second, name, args, output, status="success"):
        result = [{"functionResponse": {"name": name, "response": {"output": output}}}]
        made = {"id": f"g{second}", "name": name, "args": args, "result": result, "status": status}
        return {"id": f"m{second}", "timestamp": at(second), "type": "gemini", "toolCalls": [made]}

    test = {"command": "pytest -q"}
    edit = {"file_path": f"{CWD}/src/totals.py", "old_string": "sum", "new_string": "round(sum)"}
    return [
        {"sessionId": "gemini-1", "projectHash": "ab12", "startTime": at(0)},
        {"id": "m0", "timestamp": at(0), "type": "user", "content": [{"text": PROMPT}]},
        {"id": "m1", "timestamp": at(1), "type": "info", "content": "Update available"},
        call(10, "run_shell_command", test, "", status="executing"),
        call(10, "run_shell_command", test, f"Output: {RED}\nExit Code: 1"),
        {"$set": {"lastUpdated": at(11)}},
        call(15, "run_shell_command", {"command": "rm -r src"}, ""),
        {"$rewindTo": "m15"},
        call(20, "replace", edit, "Successfully modified file"),
        call(30, "run_shell_command", test, f"Output: {GREEN}"),
        {"id": "m40", "timestamp": at(40), "type": "gemini", "content": REPLY},
    ]


def antigravity_lines():
    def step(second, kind, source="MODEL", **fields):
        return {
            "step_index": second,
            "source": source,
            "type": kind,
            "created_at": at(second),
            **fields,
        }

    def call(second, name, args, output):
        planned = step(second, "PLANNER_RESPONSE", tool_calls=[{"name": name, "args": args}])
        return [planned, step(second + 1, "GENERIC", content=output)]

    test = {"CommandLine": "pytest -q", "Cwd": CWD}
    edit = {"TargetFile": f"{CWD}/src/totals.py", "ReplacementContent": "round(sum)"}
    request = f"<USER_REQUEST>\n{PROMPT}\n</USER_REQUEST>\n<ADDITIONAL_METADATA>9am</ADDITIONAL>"
    return [
        step(0, "USER_INPUT", "USER_EXPLICIT", content=request),
        step(1, "CONVERSATION_HISTORY", "SYSTEM", content="Earlier conversations"),
        *call(10, "run_command", test, f"The command failed with exit code: 1\n{RED}"),
        *call(20, "replace_file_content", edit, "Changed"),
        *call(30, "run_command", test, GREEN),
        step(40, "PLANNER_RESPONSE", content=REPLY, thinking="All green."),
    ]


ANTIGRAVITY_ID = "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9"
_PLACES = {
    "claude-code": (".claude/projects/-home-dev-shop/claude-1.jsonl", claude_lines),
    "codex": (".codex/sessions/2026/03/02/rollout-2026-03-02-codex-1.jsonl", codex_lines),
    "gemini": (".gemini/tmp/shop/chats/session-2026-03-02-gemini-1.jsonl", gemini_lines),
    "antigravity": (
        f".gemini/antigravity/brain/{ANTIGRAVITY_ID}/.system_generated/logs/transcript.jsonl",
        antigravity_lines,
    ),
}
AGENTS = tuple(_PLACES)


def write_history(home, agent):
    """Put the agent's transcript where that agent keeps it, and return its path."""
    place, lines = _PLACES[agent]
    path = write_lines(home / place, lines())
    if agent == "gemini":
        (path.parents[1] / ".project_root").write_text(CWD + "\n")
    return path
