import json

import pytest

from agentmemory.common.tool_calls.exclusions import excluded_paths, is_excluded, withhold_excluded

PATTERNS = excluded_paths("vault/, *.sqlite, !.npmrc")


@pytest.mark.parametrize(
    "path",
    [".env", "/a/.env.local", "C:\\Shop\\.ENV", "~/.ssh/config", "tls/site.pem", "/a/vault/b/c"],
)
def test_excluded(path):
    assert is_excluded(path, PATTERNS)


@pytest.mark.parametrize("path", ["src/env.py", ".env.example", "process.env", ".npmrc", "vaults"])
def test_not_excluded(path):
    assert not is_excluded(path, PATTERNS)


@pytest.mark.parametrize(
    "tool_input",
    [
        {"file_path": "/shop/.env", "content": "wombat9"},
        {"filePath": "/shop/.env", "old_string": "wombat9"},
        {"command": "cd shop && cat '.env' | head"},
        {"command": "cat >.env <<EOF\nwombat9\nEOF"},
        {"command": "echo DB=wombat9 >> .env"},
        {"command": "echo DB=wombat9 | tee -a .env"},
        {"command": "sed -i s/old/wombat9/ .env"},
        {"command": "Add-Content .env DB=wombat9"},
        {"command": ["bash", "-lc", "cat .env"]},
        {"command": "*** Begin Patch\n*** Add File: .env\n+wombat9\n*** End Patch"},
        '{"file_path":"/shop/.env","content":"wombat9 and then it was cu',
        '{"command":["bash","-lc","cat .env"]}',
        '{ "command": ["bash", "-lc", "cat .env && echo it was cu',
        {"command": "bash -c 'cat .env'"},
        {"file_path": '"/shop/.env"'},
        {"pattern": "KEY", "glob": ".env"},
        {"patch": "--- a/.env\n+++ b/.env\n+wombat9"},
        "*** Begin Patch\n*** Update File: a\n*** Move to: .env\n+wombat9\n*** End Patch",
    ],
)
def test_contents_are_withheld_and_the_event_stays(tool_input):
    data = {"tool_name": "Tool", "tool_input": tool_input, "tool_output": {"text": "wombat9"}}
    kept = json.dumps(withhold_excluded(data, PATTERNS))
    assert "wombat9" not in kept
    assert ".env" in kept


@pytest.mark.parametrize(
    "tool_input",
    [
        {"file_path": "README.md", "content": "Copy .env"},
        {"command": 'git commit -m "Skip .env"'},
        {"input": "*** Begin Patch\n*** Add File: README.md\n+Copy .env\n*** End Patch"},
    ],
)
def test_a_mention_is_not_an_access(tool_input):
    data = {"tool_name": "Tool", "tool_input": tool_input, "tool_output": "done"}
    assert withhold_excluded(data, PATTERNS) == data


def test_a_command_that_only_reads_an_excluded_file_is_kept():
    call = {"command": "source .env 2>/dev/null && pytest 2>&1"}
    assert withhold_excluded({"tool_input": call}, PATTERNS)["tool_input"] == call
