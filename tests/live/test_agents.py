"""Each real agent, from setup to import. Notes are checked for their facts, not their wording."""

import json
from dataclasses import replace

import pytest

from tests.live.model import SUMMARY, Script
from tests.live.wire import Move
from tests.support.on_disk import files_holding

TESTS = "python3 -B -m unittest"
PUBLISH = "sh publish.sh"
DECISION = "Invoices are numbered per customer because the auditor asked for it"


def remember(developer):
    """Give the project something for the note to say."""
    developer.server.post("/remember", content=DECISION, project=developer.project.name)


def test_the_second_session_knows_what_the_first_did(developer):
    cli, task = developer.cli, "Correct the amount due and publish the invoices"
    developer.ask(
        task,
        cli.run(TESTS),
        cli.read("invoice.py"),
        cli.edit("invoice.py", "    return amount + paid", "    return amount - paid"),
        cli.run(TESTS),
        cli.run(PUBLISH),
        cli.run("mkdir outbox"),
        cli.run(PUBLISH),
        cli.run("git commit -qam 'Subtract what was paid'"),
        cli.memory("memory_save", content=DECISION),
        Move("Payments were added; now they are subtracted.\n\nNext steps:\n- Handle refunds"),
    )

    assert len(developer.observations()) == 10  # Our own tool is left out.
    failed_test, failed_script = developer.stored("type", "error")
    assert "unittest" in failed_test["title"]
    assert "outbox has to come first" in failed_script["title"]
    assert [each["files"] for each in developer.stored("type", "file_edit")] == [["invoice.py"]]
    (memory,) = developer.server.get("/memories")["memories"]
    assert (memory["content"], memory["project"]) == (DECISION, "billing")

    (developer.project / "outbox").rmdir()
    second = developer.ask(
        "Carry on",
        cli.run(PUBLISH),
        cli.memory("memory_recall", query="auditor"),
        Move("Nothing more to do."),
    )

    for fact in (task, "invoice.py", "Subtract what was paid", "Handle refunds", DECISION):
        assert fact in second.told(0)
    assert second.told(1).count("mkdir outbox") > second.told(0).count("mkdir outbox")
    assert second.seen[2].count(DECISION) > second.seen[1].count(DECISION)
    assert developer.prompts() == [task, "Carry on"]
    assert [each["branch"] for each in developer.sessions()] == ["main", "main"]
    developer.assert_import_agrees()


def test_a_resumed_session_goes_on_with_its_prompts_and_one_note(developer):
    cli, prompts = developer.cli, ["Look at the rounding", "Now look at the totals"]
    remember(developer)
    developer.ask(prompts[0], cli.run("echo rounding"), Move("Rounding is sound."))

    resumed = developer.ask(
        prompts[1], cli.run("echo totals"), Move("Totals are sound."), resume=True
    )

    assert resumed.told(0).count(DECISION) == 1
    assert prompts[0] in resumed.seen[0]
    assert developer.prompts() == prompts
    assert [each["observationCount"] for each in developer.sessions()] == [6]
    developer.assert_import_agrees()


def test_a_compaction_is_stored_once_and_the_note_comes_back(developer):
    cli = developer.cli
    remember(developer)
    # Gemini CLI keeps a summary only if it is shorter than what it replaces.
    long_call = cli.run("seq 3000")
    developer.ask("Look at the rounding", long_call, long_call, Move("Rounding is sound."))

    filling = replace(cli.run("echo full"), context_tokens=cli.full_context)
    compacted = developer.ask(
        "Look at the totals", filling, cli.run("echo on"), Move("Totals are sound."), resume=True
    )
    if cli.note_after_compaction == "with a prompt":
        compacted = developer.ask("Look at the dates", Move("Dates are sound."), resume=True)

    assert SUMMARY in compacted.seen[-1]
    assert DECISION in compacted.told(-1)
    summaries = developer.stored("assistantResponse", SUMMARY)
    assert [each["hookType"] for each in summaries] == ["compact_summary"]
    assert len(developer.sessions()) == 1
    developer.assert_import_agrees()


def test_a_subagents_work_belongs_to_the_users_session(developer):
    cli, task = developer.cli, "Find out why nothing is published"
    subagent = Script("Try the script", [cli.run(PUBLISH), Move("It wants an outbox.")])

    developer.ask(
        task, *cli.delegate(subagent.prompt), Move("The outbox is missing."), delegated=subagent
    )

    assert subagent.is_finished
    (session,) = developer.sessions()
    (failure,) = developer.stored("type", "error")
    assert (failure["sessionId"], "publish.sh" in failure["title"]) == (session["id"], True)
    assert developer.prompts() == [task]
    replies = developer.stored("hookType", "assistant_message")
    assert [each["assistantResponse"] for each in replies] == ["The outbox is missing."]
    developer.assert_import_agrees()


def test_nothing_from_an_excluded_file_is_stored(developer):
    # Neither looks like a secret, so redaction cannot pass this test.
    cli, old, new = developer.cli, "GREETING=marmalade", "GREETING=periwinkle"
    for name in (".env", "site.tfstate"):
        (developer.project / name).write_text(old + "\n")

    script = developer.ask(
        "Change the greeting",
        cli.run("cat .env"),
        # Gemini CLI's own file tools refuse `.env`.
        cli.read("site.tfstate"),
        cli.edit("site.tfstate", old, new),
        Move("It is changed."),
    )

    def holds_nothing_of_it(server):
        exported = json.dumps(server.get("/export"))
        assert "cat .env" in exported
        for word in ("marmalade", "periwinkle"):
            assert word not in exported
            assert files_holding(server.home, word) == []

    assert 0 < script.seen[1].count(old) < script.seen[2].count(old)
    assert new in (developer.project / "site.tfstate").read_text()
    holds_nothing_of_it(developer.server)
    developer.assert_import_agrees(check=holds_nothing_of_it)


def test_doctor_finds_it_working_and_remove_restores_the_settings(developer):
    remember(developer)
    developer.ask("Say hello", Move("Hello."))

    findings = json.loads(developer.agentmemory("doctor", "--json"))["findings"]
    (finding,) = (each for each in findings if each["check"] == developer.cli.name)
    assert finding["status"] == developer.cli.doctor_status, finding

    developer.agentmemory("setup", "--remove")
    for name, text in developer.cli.settings().items():
        assert (developer.home / name).read_text() == text
    alone = developer.ask("Say it again", Move("Hello again."), captured=False)
    assert not alone.told(0)
    assert developer.prompts() == ["Say hello"]


@pytest.mark.parametrize("cli_class", ["copilot"], indirect=True)
def test_a_command_that_fails_in_the_background_is_a_failure(developer):
    # It ends only when the next command lets it.
    command = f"until test -e go; do sleep 0.1; done; {PUBLISH}"
    background = developer.cli.run(command)
    background.arguments.update(mode="async", shellId="late")
    collect = Move(tool="read_bash", arguments={"shellId": "late", "delay": 60})

    developer.ask("Publish", background, developer.cli.run("touch go"), collect, Move("It failed."))

    (failure,) = developer.stored("type", "error")
    assert failure["toolOutput"] == {"output": "outbox has to come first", "exit_code": 7}
    developer.assert_import_agrees()
