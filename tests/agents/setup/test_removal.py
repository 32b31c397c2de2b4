"""Removal takes what setup made, and nothing that was there before."""

import pytest

from agentmemory.agents.known import known_agents
from tests.support.setup import PROGRAMS, read, set_up, write


@pytest.mark.parametrize("name", known_agents())
def test_an_empty_home_is_empty_again(name, user_home):
    set_up(name)
    set_up(name, tools="all", read_only_tools=lambda _: ["memory_recall"])
    set_up(name, None, read_only_tools=lambda _: ["memory_recall"])
    assert list(user_home.iterdir()) == []


def test_a_folder_or_file_that_was_there_stays_even_if_empty(user_home, data_home):
    data_home.mkdir()
    (user_home / ".codex").mkdir()
    files = {
        known_agents()["cline"].mcp_file: {"mcpServers": {}},
        user_home / ".cursor" / "hooks.json": {"version": 1, "hooks": {}},
    }
    for path, content in files.items():
        write(path, content)
    for programs in (PROGRAMS, None):
        for name in ("codex", "cline", "cursor"):
            set_up(name, programs)
    assert {path: read(path) for path in files} == files
    assert list((user_home / ".codex").iterdir()) == list(data_home.iterdir()) == []


@pytest.mark.parametrize("ending", [b"", b"\n", b"\n\n", b"\r\n"])
def test_toml_is_restored_to_the_byte(ending):
    file, content = known_agents()["codex"].mcp_file, b"tui.theme = 'x' # mine" + ending
    write(file, content)
    set_up("codex")
    set_up("codex", None)
    assert file.read_bytes() == content


def test_a_file_of_ours_stays_once_the_user_has_written_in_it():
    file = set_up("windsurf").mcp_file
    file.write_text("// mine\n" + file.read_text())
    set_up("windsurf", None)
    assert file.read_text() == "// mine\n{}\n"


def test_a_file_that_the_first_release_made_is_deleted():
    file = known_agents()["windsurf"].mcp_file
    write(file, {"mcpServers": {"agentmemory": {"command": "/old/agentmemory", "args": ["mcp"]}}})
    set_up("windsurf", None)
    assert list(file.parent.iterdir()) == []
