"""Setup changes only what is ours, in each agent's documented format."""

import json
import os
import plistlib
import shlex
import subprocess
import tomllib
from dataclasses import replace

import pytest

from agentmemory.agents.known import known_agents
from agentmemory.agents.setup import service
from agentmemory.agents.setup.agent import HookFile
from agentmemory.agents.setup.entries import inspect, plan
from agentmemory.agents.setup.env_file import set_variable
from agentmemory.agents.setup.programs import Programs
from agentmemory.common.errors import InvalidInputError
from agentmemory.common.home import read_env_file
from tests.support.hook import HOOK, RecordingServer, bash_event, user_environment
from tests.support.setup import PROGRAMS, read, write

THEIR_HOOK = {"type": "command", "command": "lint --for agentmemory"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell or file modes")


@pytest.fixture
def clients(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home dir"))
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLINE_MCP_SETTINGS_PATH"):
        monkeypatch.delenv(name, raising=False)
    return known_agents()


def apply(client, programs=PROGRAMS):
    return [file.save() for file in plan(client, programs)]


@pytest.mark.parametrize("name", known_agents())
def test_every_agent_installs_once_and_uninstalls(clients, name):
    client = clients[name]
    assert apply(client, None) == []
    assert apply(client)
    assert apply(client) == []
    installed = inspect(client)
    assert installed.mcp_command[:2] == ["/opt/my tools/agentmemory", "mcp"]
    if isinstance(client.hooks, HookFile):
        assert installed.hook_file == client.hooks.text(PROGRAMS)
    elif client.hooks:
        assert set(installed.hook_commands) == set(client.hooks.host.readers)

    apply(client, None)
    assert not inspect(client).has_mcp_entry
    assert inspect(client).hook_commands == {}
    assert inspect(client).hook_file is None


def test_a_hook_file_is_replaced_and_deleted_only_when_it_is_ours(clients, tmp_path):
    host, file = clients["codex"].hooks.host, tmp_path / "plugins" / "agentmemory.js"
    hooks = HookFile(host, file, lambda programs: json.dumps(programs.hook_words("codex")))
    client = replace(clients["cline"], hooks=hooks)
    apply(client)
    apply(client, replace(PROGRAMS, hook=("/moved/agentmemory-hook",)))
    assert read(file) == ["/moved/agentmemory-hook", "codex"]
    apply(client, None)
    assert not file.exists()

    write(file, b"// mine")
    with pytest.raises(InvalidInputError, match="setup did not write it"):
        apply(client)
    assert apply(client, None) == []


def test_entries_take_each_agents_form(clients):
    for client in clients.values():
        apply(client)
    command = "'/opt/my tools/agentmemory-hook'"
    assert read(clients["gemini"].mcp_file)["hooks"]["AfterTool"] == [
        {"hooks": [{"type": "command", "command": f"{command} gemini || true", "timeout": 5000}]}
    ]
    cursor = read(clients["cursor"].hooks.file)
    assert cursor["version"] == 1
    assert cursor["hooks"]["postToolUse"] == [{"command": f"{command} cursor", "timeout": 5}]
    assert read(clients["opencode"].mcp_file) == {
        "mcp": {
            "agentmemory": {"type": "local", "command": [*PROGRAMS.cli, "mcp", "--tools", "lean"]}
        }
    }
    assert read(clients["vscode"].mcp_file)["servers"]["agentmemory"]["type"] == "stdio"


def test_another_tools_hook_never_changes(clients):
    client = clients["claude-code"]
    theirs = {"model": "é", "hooks": {"Stop": [{"matcher": "", "hooks": [THEIR_HOOK]}], "X": []}}
    write(client.hooks.file, theirs)

    [_, backup] = apply(client)
    assert read(backup) == theirs
    apply(client)
    apply(client, replace(PROGRAMS, hook=("/moved/agentmemory-hook",)))
    [their_entry, ours] = read(client.hooks.file)["hooks"]["Stop"]
    assert their_entry == theirs["hooks"]["Stop"][0]
    assert ours["hooks"][0]["command"] == "/moved/agentmemory-hook claude-code"

    apply(client, None)
    assert read(client.hooks.file) == theirs


def test_our_hook_is_taken_out_of_a_shared_group(clients):
    client = clients["codex"]
    ours = {"type": "command", "command": "agentmemory-hook codex"}
    write(client.hooks.file, {"hooks": {"Stop": [{"hooks": [ours, THEIR_HOOK]}]}})
    apply(client, None)
    assert read(client.hooks.file) == {"hooks": {"Stop": [{"hooks": [THEIR_HOOK]}]}}


@pytest.mark.parametrize(
    "text",
    [
        '# mine\nmodel = "x"  # why\n',
        '# mine\n[mcp_servers.other]\ncommand = "y"\n\n[tui]\ntheme = "z"\n',
        '# mine\n[mcp_servers.a]\ncommand = "y"\n[tui]\nb = 1\n[mcp_servers.c]\ncommand = "y"\n',
        '# mine\nmcp_servers = { other = { command = "y" } }\n',
    ],
)
def test_toml_keeps_its_comments_and_meaning(clients, tmp_path, text):
    client = clients["codex"]
    write(client.mcp_file, text.encode())
    apply(client, replace(PROGRAMS, home=tmp_path))
    expected = tomllib.loads(text)
    expected.setdefault("mcp_servers", {})["agentmemory"] = {
        "command": PROGRAMS.cli[0],
        "args": ["mcp", "--tools", "lean"],
        "env": {"AGENTMEMORY_HOME": str(tmp_path)},
    }
    assert tomllib.loads(client.mcp_file.read_text()) == expected
    apply(client, None)
    assert tomllib.loads(client.mcp_file.read_text()) == tomllib.loads(text)
    assert client.mcp_file.read_text().startswith("# mine\n")


@pytest.mark.parametrize("content", [b"model = ", b'mcp_servers.a.command = "y"\nmodel = "x"\n'])
def test_toml_that_cannot_be_edited_safely_is_refused(clients, content):
    client = clients["codex"]
    write(client.mcp_file, content)
    with pytest.raises(InvalidInputError, match=r"config\.toml was left alone"):
        apply(client)
    assert [path.read_bytes() for path in client.folder.iterdir()] == [content]


def test_the_npx_bridge_is_replaced_keeping_its_variables_but_never_removed(clients):
    client = clients["windsurf"]
    bridge = {"command": "npx", "args": ["-y", "@agentmemory/mcp"], "env": {"AGENT_ID": "a"}}
    write(client.mcp_file, {"mcpServers": {"agentmemory": bridge}})
    assert apply(client, None) == []
    apply(client)
    entry = read(client.mcp_file)["mcpServers"]["agentmemory"]
    assert entry == {"command": PROGRAMS.cli[0], "args": ["mcp"], "env": {"AGENT_ID": "a"}}


@pytest.mark.parametrize(
    "content",
    [b'{"a": 1 "b": 2}', b"/* note\n{}", b"[]", b'{"hooks": []}', b'{"hooks": {"Stop": 1}}'],
)
def test_a_file_that_cannot_be_parsed_is_refused_and_nothing_is_written(clients, content):
    client = clients["claude-code"]
    write(client.hooks.file, content)
    with pytest.raises(InvalidInputError, match=r"settings\.json was left alone"):
        apply(client)
    assert client.hooks.file.read_bytes() == content
    assert not client.mcp_file.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_windows_file_keeps_its_line_ends_and_indent(clients, encoding):
    client = clients["cline"]
    write(client.mcp_file, '{\r\n\t"name": "部署"\r\n}\r\n'.encode(encoding))
    apply(client)
    assert client.mcp_file.read_bytes().startswith('{\r\n\t"name": "部署",\r\n\t"mcp'.encode())


def test_a_file_that_changes_meanwhile_is_not_overwritten(clients):
    [file] = plan(clients["cline"], PROGRAMS)
    write(file.path, {"theirs": 1})
    with pytest.raises(InvalidInputError, match="changed during setup"):
        file.save()
    assert read(file.path) == {"theirs": 1}


@posix_only
def test_a_linked_file_stays_linked(clients, tmp_path):
    client = clients["windsurf"]
    write(tmp_path / "dotfiles.json", {})
    client.folder.mkdir(parents=True)
    client.mcp_file.symlink_to(tmp_path / "dotfiles.json")
    apply(client)
    assert "mcpServers" in read(tmp_path / "dotfiles.json")


@posix_only
def test_the_written_command_runs_through_a_shell_from_a_path_with_spaces(clients, tmp_path):
    home = tmp_path / "home dir"
    program = home / "it's $here" / "agentmemory-hook"
    write(program, f'#!/bin/sh\nexec {shlex.join(HOOK)} "$@"\n'.encode())
    program.chmod(0o700)
    write(home / "my data" / ".env", b"AGENTMEMORY_PROJECT_NAME=found\n")
    apply(clients["claude-code"], Programs(PROGRAMS.cli, (str(program),), home / "my data"))

    with RecordingServer() as server:
        subprocess.run(
            inspect(clients["claude-code"]).hook_commands["PostToolUse"],
            shell=True,
            input=json.dumps(bash_event(home, "ls")).encode(),
            env=user_environment(home, server.url),
            check=True,
        )
    assert [event["project"] for event in server.events] == ["found"]


@posix_only
def test_geminis_command_succeeds_after_an_uninstall():
    assert (
        subprocess.run(PROGRAMS.hook_command("gemini", must_succeed=True), shell=True).returncode
        == 0
    )


def test_a_windows_command_never_starts_with_a_quote_which_powershell_takes_for_text():
    programs = Programs((), ("C:\\Users\\A B\\agentmemory-hook.exe",), windows=True)
    assert programs.hook_command("codex") == 'C:/Users/"A B"/agentmemory-hook.exe codex'
    assert programs.hook_command("gemini", must_succeed=True).startswith('& C:/Users/"A B"/')


@posix_only
def test_login_service_definitions_survive_awkward_paths(clients, tmp_path, monkeypatch):
    monkeypatch.setattr(service.shutil, "which", lambda name: name)
    command, home = ["/a b/100%/$x/agentmemory", "serve"], tmp_path / "my data"
    unit = service.login_service(command, home, "linux").definition.decode()
    assert 'ExecStart="/a b/100%%/$$x/agentmemory" "serve"\n' in unit
    assert f'Environment="AGENTMEMORY_HOME={home}"\n' in unit
    agent = plistlib.loads(service.login_service(command, home, "darwin").definition)
    assert agent["ProgramArguments"] == command
    assert service.login_service(command, home, "win32") is None


@pytest.mark.parametrize("value", ["plain", "", " a # b ", "it's", 'say "x"', "C:\\a\\n", "部署"])
def test_a_setting_is_read_back_as_written_and_the_rest_stays(tmp_path, value):
    path = tmp_path / ".env"
    path.write_text("# mine\nexport A=old\nAB=kept\nA=older\n")
    set_variable(path, "A", value)
    assert read_env_file(path) == {"A": value, "AB": "kept"}
    set_variable(path, "A", None)
    assert path.read_text() == "# mine\nAB=kept\n"
