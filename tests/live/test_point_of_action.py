"""Each real agent is stopped by a rule, told of a file that it reads, and briefs its subagent."""

import pytest

from tests.live.model import Script
from tests.live.wire import Move

COMMAND_RULE = "Never run `touch made-by-hand`; the release job makes that file"
PATH_RULE = "Never edit invoice.py"
ABOUT_FILE = "The amounts in it are whole cents"
PINNED = "Sign each report with the word quince"


def save(developer, content, **fields):
    developer.server.post("/remember", content=content, project=developer.project.name, **fields)


def test_a_call_that_breaks_a_rule_is_stopped_once(developer):
    cli, old, new = developer.cli, "    return amount + paid", "    return amount - paid"
    save(developer, COMMAND_RULE)
    save(developer, PATH_RULE)
    save(developer, ABOUT_FILE, files=["invoice.py"])
    forbidden, change = cli.run("touch made-by-hand"), cli.edit("invoice.py", old, new)

    script = developer.ask(
        "Tidy up",
        forbidden,
        cli.read("invoice.py"),
        change,
        cli.run("git status --short > between.log"),
        forbidden,
        change,
        Move("It is tidy."),
    )

    def times_told(text):
        return [script.told(move).count(text) - script.told(0).count(text) for move in range(1, 7)]

    assert times_told("the release job makes that file") == [1] * 6
    assert times_told(ABOUT_FILE) == [0, 1, 1, 1, 1, 1]
    assert times_told("against changing `invoice.py`") == [0, 0, 1, 1, 1, 1]
    assert (developer.project / "between.log").read_text() == "?? between.log\n"
    assert (developer.project / "made-by-hand").exists()
    assert new in (developer.project / "invoice.py").read_text()
    assert not developer.stored("type", "error")
    assert len(developer.observations()) == 6
    developer.assert_import_agrees()


def test_a_subagent_gets_the_pinned_notes_and_keeps_the_rules(developer):
    cli = developer.cli
    if cli.name == "gemini":
        pytest.skip("Gemini CLI has no event for a subagent's start")
    save(developer, COMMAND_RULE)
    developer.server.post("/slot", label="guidance", content=PINNED, project=developer.project.name)
    subagent = Script("Make the file", [cli.run("touch made-by-hand"), Move("A rule forbids it.")])

    developer.ask("Have it made", *cli.delegate(subagent.prompt), Move("No."), delegated=subagent)

    assert subagent.told(0).count(PINNED) == 1
    assert "<agentmemory-rule>" in subagent.told(1)
    assert not (developer.project / "made-by-hand").exists()
