import json

import pytest


def test_actions_and_handoffs(api, cli):
    first = cli.json("actions", "add", "Write the schema", "-p", "shop")["action"]["id"]
    assert "(blocked): Ship" in cli("actions", "add", "Ship", "--requires", first, "-p", "shop")
    assert "Ship" in cli("actions", "list")
    assert "Ship" not in cli("actions", "list", "--ready")

    assert "until 09:10 UTC" in cli("actions", "claim", first, "--agent", "ada")
    assert "claimed by ada" in cli("actions", "claim", first, "--agent", "bob", expect=1)
    cli("actions", "update", first, "--note", "Half way")
    cli("handoff", "save", "goal=a=b", "old=1", "--channel", "pr-1")
    assert "has: goal." in cli("handoff", "save", "old=", "--channel", "pr-1")
    brief = cli("handoff", "brief", "--action", first, "--channel", "pr-1")
    assert "Half way" in brief
    assert "- goal: a=b" in brief

    assert "(done)" in cli("actions", "release", first, "--agent", "ada", "--result", "Merged")
    assert "ada: status became done" in cli("actions", "show", first)
    assert "NAME=VALUE" in cli("handoff", "save", "goal", "--agent", "ada", expect=2)


def test_an_investigation_in_a_repository(api, cli, tmp_path, monkeypatch):
    (tmp_path / "shop" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "shop")
    assert "No investigation is open" in cli("debug", "hypothesis", "x", expect=2)

    cli("debug", "start", "Checkout returns 500")
    cli("debug", "hypothesis", "The pool is empty")
    assert "(contradicts H1)" in cli("debug", "evidence", "2 of 20", "--result", "contradicts")
    cli("debug", "reject", "It has room")
    cli("debug", "hypothesis", "No validation")
    cli("debug", "confirm")
    assert "H2 confirmed: No validation" in cli("debug", "show")
    cli("debug", "end", "Validate the body")

    assert "Ruled out: The pool is empty (It has room)" in cli("debug", "start", "500 at checkout")
    assert "resolved" in cli("debug", "list", "validation")
    assert api.get("/memories")["memories"][0]["project"] == "shop"


def test_decisions_and_the_retro(cli):
    cli("decisions", "add", "Use jose", "--why", "Edge", "--instead-of", "a, b")
    cli("actions", "add", "Write docs")

    assert "  Why: Edge\n  Turned down: a, b\n" in cli("decisions", "list")
    retro = cli("retro", "--week", "--date", "2026-03-04")
    assert "Decided\n- Use jose" in retro
    assert "Next\n- Write docs" in retro
    assert cli("retro", "--open-loops").startswith("- Write docs")


def test_the_prompt_ledger(cli):
    result = {"scenario": "s", "success": True, "accuracy": 90, "toolUses": 5, "durationMs": 9}
    report = json.dumps({"results": [result], "changes": "Added an example"})
    cli("prompts", "register", "review")

    assert "Only 1 of 2 rounds" in cli("prompts", "eval", "review", "-", stdin=report)
    assert "not JSON" in cli("prompts", "eval", "review", "-", stdin="{", expect=2)
    cli("prompts", "eval", "review", "-", stdin=report)

    assert cli("prompts", "check", "review").startswith("Converged.")
    assert "Added an example" in cli("prompts", "evidence", "review", "example")
    assert "review" in cli("prompts", "list")


@pytest.mark.parametrize("command", ["remember", "extract"])
def test_piped_text_is_kept_as_written_or_refused(api, cli, command):
    text = "José Müller works at Acme Corp."

    assert "not UTF-8" in cli(command, "-", stdin=text.encode("cp1252"), expect=1)
    cli(command, "-", stdin=text.encode("utf-16"))

    assert [each["content"] for each in api.get("/export")["memories"]] == [text]
