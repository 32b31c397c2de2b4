"""OpenCode's plugin and database, in the cases that tests/live does not bring about."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from agentmemory.agents.setup.programs import Programs
from tests.support.hook import HOOK, RELAY, RecordingServer, user_environment
from tests.support.needs import need
from tests.support.setup import set_up, write

START = 1_772_000_000_000
STEP = {"type": "step-start"}

# Plays OpenCode's part for one prompt and one call, and prints what the plugin made of them.
HOST = """
import { AgentMemory } from "./plugin.mjs";
const seen = { toasts: [], logged: [], parts: [{ id: "prt_1", type: "text", text: "Build it" }] };
const client = {
  session: { get: async () => ({ data: {} }) },
  tui: { showToast: async ({ body }) => seen.toasts.push(body.message) },
  app: { log: async ({ body }) => seen.logged.push(body.message) },
};
const plugin = await AgentMemory({ client, directory: process.cwd() });
await plugin["chat.message"]({ sessionID: "s1" }, { message: { id: "m1" }, parts: seen.parts });
seen.result = { output: "x".repeat(300_000), metadata: { exit: 2 } };
const call = { tool: "bash", sessionID: "s1", args: { command: "make" } };
await plugin["tool.execute.after"](call, seen.result);
await plugin.event({ event: { type: "message.updated", properties: {} } });
await plugin.dispose();
console.log(JSON.stringify(seen));
"""


def run_plugin(hook, home, url, relay=()):
    need(shutil.which("node"), "Node is not installed")
    agent = set_up("opencode", Programs(("agentmemory",), tuple(hook), relay=relay))
    shutil.copy(agent.hooks.file, home / "plugin.mjs")
    (home / "host.mjs").write_text(HOST)
    command = [shutil.which("node"), "host.mjs"]
    return json.loads(subprocess.check_output(command, cwd=home, env=user_environment(home, url)))


@pytest.mark.parametrize("relay", [RELAY, (sys.executable, "moved/run_relay.py")])
def test_the_plugin_gives_notes_to_the_model_and_a_line_to_the_user(user_home, relay):
    with RecordingServer() as server:
        server.body = b'{"context": "A note"}'
        seen = run_plugin(HOOK, user_home, server.url, relay)

    kinds = ["session_start", "prompt_submit", "post_tool_use", "session_end"]
    assert [event["hookType"] for event in server.events] == kinds
    typed, added = seen["parts"]
    assert (added["synthetic"], added["text"]) == (True, "A note\n\nA note")
    assert added["id"] > typed["id"]
    assert seen["result"]["output"].endswith("x\n\nA note")
    assert seen["toasts"][0].startswith("agentmemory ")


@pytest.mark.parametrize(
    "hook",
    [
        ["/gone/agentmemory-hook"],
        [sys.executable, "-c", "raise SystemExit(2)"],
        [sys.executable, "-c", "print('not JSON')"],
    ],
)
def test_a_broken_hook_changes_nothing_and_is_logged(user_home, hook):
    seen = run_plugin(hook, user_home, "http://127.0.0.1:1")

    assert len(seen["parts"]) == 1
    assert set(seen["result"]["output"]) == {"x"}
    assert seen["logged"]
    assert not seen["toasts"]


def test_setup_uses_the_settings_file_that_the_user_has(user_home):
    settings = user_home / ".config" / "opencode" / "opencode.jsonc"
    write(settings, before := b'{\n  // Mine\n  "theme": "dark"\n}\n')

    plugin = set_up("opencode").hooks.file
    assert '"agentmemory"' in settings.read_text()
    assert '["/opt/my tools/agentmemory-hook", "opencode"]' in plugin.read_text()
    set_up("opencode", None)
    assert not plugin.parent.exists()
    assert settings.read_bytes() == before


class History:
    """An `opencode.db` that OpenCode still has open, one second a message."""

    def __init__(self, path):
        path.parent.mkdir(parents=True)
        self.path, self.now = path, START
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, time_updated, data);"""
        )

    def session(self, name, parent=None):
        self.now += 1000
        self._insert("session", name, parent, "/work/shop", self.now)

    def message(self, session, *parts, role="assistant", created=None, **fields):
        self.now += 1000
        name = f"msg_{self.now}"
        self._insert(
            "message", name, session, created or self.now, json.dumps({"role": role, **fields})
        )
        for place, part in enumerate(parts):
            text = part if isinstance(part, str) else json.dumps(part)
            self._insert("part", f"prt_{self.now}_{place}", name, self.now + place, text)

    def close(self):
        self.database.close()

    def _insert(self, table, *row):
        self.database.execute(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", row)


@pytest.fixture
def history(user_home):
    with closing(History(user_home / ".local/share/opencode/opencode.db")) as history:
        history.session("s1")
        yield history


def text(words, **marks):
    return {"type": "text", "text": words, **marks}


def tool(name, arguments, status="completed", **state):
    state |= {"status": status, "input": arguments}
    return {"type": "tool", "tool": name, "callID": "call_0", "state": state}


def bash(command, output, code):
    return tool("bash", {"command": command}, output=output, metadata={"exit": code})


def imported(cli, *arguments):
    cli("import", *arguments)
    return sorted(cli.api.get("/observations")["observations"], key=lambda o: o["timestamp"])


def test_an_import_keeps_what_happened_and_nothing_else(cli, history):
    stopped = "\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"
    hint = "\n\n<agentmemory-fix>\nTry again\n</agentmemory-fix>"
    history.message("s1", text("Build it"), text("A file", synthetic=True), role="user")
    history.message(
        "s1",
        STEP,
        text("I will build it."),
        bash("make", f"disk is full\n{hint}", 2),
        bash("make clean", "(no output)", 0),
        bash("make all", f"half{stopped}", None),
        tool("bash", {"command": "make watch"}, "running"),
        tool("edit", {"filePath": "a.c"}, "error", error="The user rejected permission to use it."),
        tool("agentmemory_memory_recall", {"query": "disk"}, output="Nothing"),
        finish="tool-calls",
    )
    history.message("s1", bash("whoami", "typed with !", 0))
    history.message("s1", STEP, text("Half a rep"), error={"name": "MessageAbortedError"})
    history.message("s1", STEP, text("It builds."), finish="stop")

    prompt, failed, quiet, reply = imported(cli)

    assert (prompt["userPrompt"], reply["assistantResponse"]) == ("Build it", "It builds.")
    assert failed["toolOutput"] == {"output": "disk is full", "exit_code": 2}
    assert quiet["toolOutput"] == {"output": "", "exit_code": 0}
    assert cli.json("import")["observations"] == 0


@pytest.mark.parametrize(
    ("stored", "typed"),
    [('"Say \\"hi\\" twice"', 'Say "hi" twice'), ('"make" or "ninja"', '"make" or "ninja"')],
)
def test_the_quotes_that_opencode_run_adds_are_taken_off(cli, history, stored, typed):
    history.message("s1", text(stored), role="user")
    assert [each["userPrompt"] for each in imported(cli)] == [typed]


def test_subagents_join_their_session_and_a_fork_brings_only_its_own(cli, history):
    history.message("s1", text("Build it"), role="user")
    first_prompt_at = history.now
    history.session("outer", "s1")
    history.session("inner", "outer")
    history.message("inner", text("Run make"), role="user")
    history.message("inner", STEP, bash("make", "built", 0), finish="tool-calls")
    history.message("inner", STEP, text("Built."), finish="stop")
    history.session("fork")
    history.message("fork", text("Build it"), role="user", created=first_prompt_at)
    history.message("fork", text("Try clang"), role="user")

    found = [(each["sessionId"], each.get("userPrompt")) for each in imported(cli)]

    assert found == [("s1", "Build it"), ("s1", None), ("fork", "Try clang")]


def test_a_patch_or_search_of_an_excluded_file_is_withheld(cli, history):
    patch = "*** Begin Patch\n*** Add File: .env\n+A=quince\n*** End Patch"
    history.message(
        "s1",
        STEP,
        tool("apply_patch", {"patchText": patch}, output="Done"),
        tool("grep", {"pattern": "A=", "include": ".env"}, output="A=quince"),
    )

    stored = imported(cli)

    assert len(stored) == 2
    assert "quince" not in json.dumps(stored)


@pytest.mark.parametrize("named", ["opencode.db", "."])
def test_a_named_database_is_read_past_a_broken_row(cli, history, named):
    history.message("s1", '{"type": "te', text("Build it"), role="user")

    report = cli.json("import", history.path.parent / named)

    assert (report["observations"], report["leftOut"]["invalid"]) == (1, 1)


def test_a_database_of_another_shape_is_named_with_the_cause(cli, history):
    history.database.execute("DROP TABLE part")
    assert "no such table: part" in cli("import", expect=1)
