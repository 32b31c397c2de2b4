"""What setup and the plugin promise, as the real agents take it."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.live.clis import PROGRAMS
from tests.live.wire import Move

REPOSITORY = Path(__file__).parents[2]
NOTE = "Invoices are numbered per customer"


def only(*names):
    return pytest.mark.parametrize("cli_class", names, indirect=True)


def ask_without_permissions(developer, prompt, *moves):
    """As `ask`, but Claude Code allows only what its settings and the plugin allow."""
    developer.cli.arguments = lambda prompt, resume: ["--permission-mode=default", "-p", prompt]
    return developer.ask(prompt, *moves)


def saved(developer):
    return [each["content"] for each in developer.server.get("/memories")["memories"]]


@only("claude-code")
def test_the_plugin_works_alone_and_adds_nothing_twice_beside_setup(developer):
    developer.agentmemory("setup", "claude-code", "--remove")
    developer.environment["PATH"] += f":{sysconfig.get_path('scripts')}"
    for step in (("marketplace", "add", REPOSITORY), ("install", "agentmemory@agentmemory-python")):
        subprocess.run(
            [PROGRAMS / "claude", "plugin", *step],
            cwd=developer.project,
            env=developer.environment,
            stdin=subprocess.DEVNULL,
            timeout=300,
            check=True,
        )

    save = Move(
        tool="mcp__plugin_agentmemory_agentmemory__memory_save", arguments={"content": NOTE}
    )
    command = f"/agentmemory:remember {NOTE}"
    alone = ask_without_permissions(developer, command, save, Move("Saved."))
    assert f"Remember this: {NOTE}" in alone.seen[0]
    assert saved(developer) == [NOTE]

    developer.set_up()
    both = ask_without_permissions(developer, "Carry on", developer.cli.run("ls"), Move("Done."))
    assert developer.prompts() == [command, "Carry on"]
    assert len(developer.observations()) == 5
    assert both.seen[0].count("<agentmemory-context") == 1
    assert both.seen[0].count("Long-term memory shared by your sessions") == 1
    assert save.tool not in both.seen[0]


@only("claude-code")
def test_approval_lets_the_agent_read_but_not_write(developer):
    developer.agentmemory("setup", "claude-code", "--approve")
    developer.server.post("/remember", content=NOTE)
    cli = developer.cli
    script = ask_without_permissions(
        developer,
        "Look it up",
        cli.memory("memory_recall", query="invoices"),
        cli.memory("memory_tools", name="memory_save", arguments='{"content": "Unasked"}'),
        Move("Found."),
    )
    assert script.seen[1].count(NOTE) > script.seen[0].count(NOTE)
    assert saved(developer) == [NOTE]


@only("gemini", "opencode", "copilot")
def test_the_lean_list_is_short_as_sent_and_reaches_an_unlisted_tool(developer):
    arguments = json.dumps({"content": NOTE})
    call = developer.cli.memory("memory_tools", name="memory_lesson_save", arguments=arguments)
    developer.ask("Note the lesson", call, Move("Noted it."))
    [lesson] = developer.server.get("/lessons")["lessons"]
    assert (lesson["content"], lesson["project"]) == (NOTE, "billing")

    log = map(json.loads, (developer.folder / "model.jsonl").read_text().splitlines())
    sent = next(each["request"]["tools"] for each in log if each["move"]["tool"])
    tools = [one for group in sent for one in group.get("functionDeclarations", [group])]
    ours = [one for one in tools if "agentmemory" in one.get("function", one)["name"]]
    assert len(ours) == 7
    assert len(json.dumps(ours)) <= 8000
