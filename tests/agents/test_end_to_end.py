"""The real commands, the real hook and a real server."""

import json
import os
import subprocess
from urllib.parse import urlsplit

import psutil
import pytest

from agentmemory import Client
from agentmemory.agents.spool import Spool
from agentmemory.common.home import read_env_file, running_server_url
from tests.support.git import git, make_repository
from tests.support.hook import bash_event, claude_event, closed_port, run_hook
from tests.support.needs import eventually, need
from tests.support.server import AGENTMEMORY, run_cli
from tests.support.transcripts import write_history


@pytest.fixture(autouse=True)
def service_manager(tmp_path, monkeypatch):
    """Stand-ins that only log, so that no test can reach the real systemctl or launchctl."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text('#!/bin/sh\necho "$@" >> "${0%/*}/calls"\n')
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    with closed_port() as url:
        monkeypatch.setenv("AGENTMEMORY_URL", url)
        yield folder / "calls"


def hook(payload, url):
    return run_hook("claude-code", payload, {**os.environ, "AGENTMEMORY_URL": url})


def doctor(expect, **variables):
    findings = json.loads(run_cli("doctor", "--json", expect=expect, **variables).stdout)[
        "findings"
    ]
    assert all(finding["remedy"] for finding in findings if finding["status"] != "ok")
    return {finding["check"]: finding for finding in findings}


def test_a_whole_session_is_searchable_and_leaves_the_repository_clean(tmp_path, server):
    shop = make_repository(tmp_path / "shop")
    server.remember("The first write loads the stemmer, which is slow on a busy machine")
    own_tool = {"tool_name": "mcp__agentmemory__memory_recall", "tool_response": "zebra42"}
    for payload in (
        claude_event("SessionStart", shop),
        claude_event("UserPromptSubmit", shop, prompt="Đà Nẵng 部署"),
        bash_event(shop, "make", "zebra42"),
        claude_event("PostToolUse", shop, **own_tool),
        claude_event("SessionEnd", shop),
    ):
        hook(payload, server.url)
    # On a busy machine the hook may have stopped waiting for the server's answer.
    eventually(lambda: server.get("/observations")["total"] >= 2, 120)
    [session] = server.get("/sessions")["sessions"]
    assert (session["project"], session["observationCount"]) == ("shop", 2)
    assert server.search("zebra42", project="shop")
    assert session["firstPrompt"] == "Đà Nẵng 部署"
    eventually(lambda: server.get("/sessions", status="completed")["sessions"], 120)
    assert git(shop, "status", "--porcelain", "--ignored") == ""


def test_events_fired_while_stopped_arrive_once_with_their_times(tmp_path, data_home, start_server):
    hook(claude_event("UserPromptSubmit", tmp_path, prompt="go"), os.environ["AGENTMEMORY_URL"])
    for command in ("make", "make"):
        hook(bash_event(tmp_path, command), os.environ["AGENTMEMORY_URL"])
    spool = Spool(data_home)
    events = [event for _, event in spool.events()]
    spool.add(events[0])  # As after a crash between delivery and removal.

    server = start_server()
    eventually(lambda: spool.state().waiting == 0)
    observations = server.get("/observations", sessionId="s1")["observations"]
    assert sorted(each["timestamp"] for each in observations) == [e["timestamp"] for e in events]
    assert len(events) == 3


def test_the_server_starts_on_demand_once(tmp_path, data_home):
    with closed_port() as url:
        pass  # Released, for the server to take.
    run_cli("setup", "cline", "--start", "on-demand", AGENTMEMORY_URL=url)

    def servers():
        """Only this test's server has this test's folder and port."""
        port = str(urlsplit(url).port)
        return [
            process
            for process in psutil.process_iter(["cmdline", "cwd"])
            if process.info["cwd"] == str(data_home) and process.info["cmdline"][-1:] == [port]
        ]

    try:
        for command in ("make one", "make two"):
            hook(bash_event(tmp_path, command), url)
        eventually(lambda: running_server_url(data_home))
        eventually(lambda: Client(url).call("GET /observations")["total"] == 2)
        running = servers()
        # Its worker is a fork of it, with the same command line.
        [_] = [process for process in running if process.parent() not in running]
        run_cli("stop")
        hook(bash_event(tmp_path, "make three"), url)
        assert [server for server in servers() if server not in running]
    finally:
        for process in servers():
            process.kill()


def test_with_vectors_on_an_unrelated_prompt_draws_nothing(start_server):
    server = start_server(AGENTMEMORY_EMBEDDINGS="local")
    for note in ("We verify JWT signatures with jose", "Staging deploys need the VPN"):
        server.remember(note)
    server.wait_for_jobs()
    need(server.get("/health")["search"]["embedded"] == 2, "the embedding model is not available")

    def told(prompt):
        return server.post(
            "/hook",
            hookType="prompt_submit",
            sessionId="s1",
            data={"prompt": prompt},
            contextLimit=10_000,
        )["context"]

    assert server.search("tulip planting depth") == []
    assert told("tulip planting depth") == ""
    assert "need the VPN" in told("deploy this to staging")


def test_setup_detects_agents_and_goes_on_past_a_broken_file(user_home):
    assert "Found no coding agent" in run_cli("setup", expect=1).stderr
    for folder in (".claude", ".cursor"):
        (user_home / folder).mkdir()
    assert "would change" in run_cli("setup", "--dry-run", "--start", "login").stdout
    assert sorted(path.name for path in user_home.rglob("*")) == [".claude", ".cursor"]

    (user_home / ".claude.json").write_text("{oops")
    assert "left alone" in run_cli("setup", expect=1).stderr
    assert "agentmemory" in (user_home / ".cursor" / "hooks.json").read_text()
    assert not (user_home / ".codex").exists()
    assert "memory_save" in run_cli("setup", "--print").stdout


@pytest.mark.skipif(os.name == "nt", reason="Windows has no login service")
def test_the_login_service_is_installed_and_removed(user_home, service_manager):
    run_cli("setup", "cline", "--start", "login")
    [definition] = [*user_home.rglob("*.service"), *user_home.rglob("*.plist")]
    assert "serve" in definition.read_text()
    assert definition.name in service_manager.read_text().splitlines()[-1]
    run_cli("setup", "--remove")
    assert not definition.exists()


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_in_a_terminal_setup_offers_approval_a_start_and_an_import(user_home, data_home):
    write_history(user_home, "claude-code")
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, b"\n\n\n")
        subprocess.run([*AGENTMEMORY, "setup"], stdin=terminal, check=True, timeout=300)
    finally:
        os.close(keyboard)
        os.close(terminal)
    allowed = json.loads((user_home / ".claude/settings.json").read_text())["permissions"]["allow"]
    assert "mcp__agentmemory__memory_recall" in allowed
    assert read_env_file(data_home / ".env")["AGENTMEMORY_AUTOSTART"] == "true"
    assert json.loads(run_cli("projects", "--json").stdout)["projects"][0]["records"] > 1


def test_doctor_makes_real_round_trips_and_leaves_nothing(user_home, data_home, server):
    run_cli("setup", "claude-code", "cursor", AGENTMEMORY_URL=server.url)
    server.run_command("make", source="claude-code")
    before = server.get("/audit")["entries"]

    findings = doctor(0, AGENTMEMORY_URL=server.url)
    for check in ("server", "storage", "jobs", "mcp", "hook", "spool", "claude-code"):
        assert findings[check]["status"] == "ok", findings[check]
    assert "Last capture: 20" in findings["claude-code"]["message"]
    assert "nothing has been captured" in findings["cursor"]["message"]
    assert server.get("/audit")["entries"] == before
    assert not (data_home / "spool").exists()

    hooks = user_home / ".cursor" / "hooks.json"
    hooks.write_text(hooks.read_text().replace('"command": "', '"command": "/gone'))
    assert doctor(1, AGENTMEMORY_URL=server.url)["cursor"]["status"] == "fail"


def test_doctor_says_when_the_server_is_down(data_home):
    findings = doctor(1)
    assert [findings[check]["status"] for check in ("server", "mcp", "hook")] == ["fail"] * 3
    assert "agentmemory serve" in findings["server"]["message"]
    assert "--start on-demand" in findings["server"]["remedy"]
    assert not data_home.exists()


def test_config_checks_writes_and_hides(data_home):
    file = data_home / ".env"
    assert run_cli("config", "path").stdout.strip() == str(file)
    run_cli("config", "set", "token_budget=3000")
    run_cli("config", "set", "AGENTMEMORY_SECRET", "made up #1")
    assert "valid integer" in run_cli("config", "set", "TOKEN_BUDGET", "lots", expect=1).stderr
    assert (
        "Did you mean TOKEN_BUDGET" in run_cli("config", "set", "TOKEN_BUGET", "1", expect=1).stderr
    )
    assert read_env_file(file) == {"TOKEN_BUDGET": "3000", "AGENTMEMORY_SECRET": "made up #1"}

    shown = json.loads(run_cli("config", "show", "--json").stdout)
    assert shown["TOKEN_BUDGET"] == {"value": "3000", "source": ".env"}
    assert shown["AGENTMEMORY_SECRET"]["value"] == "(hidden)"
    assert shown["AGENTMEMORY_URL"]["source"] == "environment"
