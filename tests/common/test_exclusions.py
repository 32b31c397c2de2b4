import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.common.tool_calls.arguments import read_arguments
from agentmemory.common.tool_calls.exclusions import excluded_paths, is_excluded, withhold_excluded

PATTERNS = excluded_paths("vault/, *.sqlite, !.npmrc")


@pytest.mark.parametrize(
    "path",
    [".env", "/a/.env.local", "C:\\Shop\\.ENV", "~/.ssh/config", "tls/site.pem", "/a/vault/b/c"],
)
def test_excluded(path):
    assert is_excluded(path, PATTERNS)


@pytest.mark.parametrize("path", ["src/env.py", ".env.example", "sample.env", ".npmrc", "vaults"])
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


@pytest.mark.parametrize(
    "command",
    [
        *("cat .env*", "cat .en?", "head apps/*/.e*", "cat ~/.aws/*", "cat keys/id_*"),
        *("cat .{env,gitignore}", "cat .env.{example,local}", "grep -r KEY --include='*.env*' ."),
        *("cat .env~", "cat .env-backup", "cat '.env copy 2'", "cat '#.env#'", "cat .pgpass.old"),
        *("cat terraform.tfstate.backup", "cat id_rsa.bak", "cat tls.pem.20260101"),
        *("git show HEAD:.env", "curl -d @.env localhost", 'cat .en"v"', "cat ~/.aws//credentials"),
        *("cd ~/.aws && cat credentials", "cat deploy/prod.env", "sudo cat tls/site.key"),
        *('ssh web "cat /srv/.env"', 'echo "$(< .env)"', "sh -ec 'sort .env'"),
        """node -e "console.log(fs.readFileSync('.env', 'utf8'))\"""",
        'text(await tools.exec_command({"cmd": "cat .env"}));',
    ],
)
def test_other_spellings_of_an_excluded_path(command):
    data = {"tool_input": {"command": command}, "tool_output": "wombat9"}
    assert "wombat9" not in str(withhold_excluded(data, PATTERNS))


@pytest.mark.parametrize(
    "command",
    [
        *("cat *", "ls src/*.py", "grep '.*' a.txt", "cat .env.example", "cat .npmrc.bak"),
        *("grep -rn process.env src", "jq .item.key a.json | head", "cat ~/.aws/config"),
        *("python - <<EOF\nprint(self.env)\nEOF", "cat environment.yml", "cat id_rsa.pub"),
    ],
)
def test_what_only_resembles_one(command):
    data = {"tool_input": {"command": command}, "tool_output": "done"}
    assert withhold_excluded(data, PATTERNS) == data


def test_the_exit_code_stays():
    data = {"tool_input": {"command": "cat .env"}, "tool_output": {"output": "a", "exit_code": 1}}
    kept = withhold_excluded(data, PATTERNS)["tool_output"]
    assert kept == {"output": "[withheld: excluded path]", "exit_code": 1}


PIECES = (
    *("cat ", "sh -c ", "cd ", ".env", "a.key", ".bak", '{"command":', '"file_path":', "\\u12"),
    *("*** Begin Patch\n", "*** Add File: ", "\\ud800", "$(", *"\"'`\\{}[]()*?,:;|/ \n\0é"),
)
jumbled = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)
any_input = st.recursive(
    jumbled | st.none() | st.integers(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["command", "cmd", "path", "patch", "glob"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(any_input)
def test_any_input_is_read_and_is_kept_whole_or_withheld(tool_input):
    arguments = read_arguments(tool_input)
    assert all(isinstance(each, str) for each in (arguments.command, *arguments.paths))
    data = {"tool_name": "Tool", "tool_input": tool_input, "tool_output": "wombat9"}
    kept = withhold_excluded(data, PATTERNS)
    assert kept == data or "wombat9" not in str(kept)


@settings(max_examples=200)
@given(jumbled, st.integers(0, 40))
def test_an_excluded_file_is_seen_whatever_follows_and_wherever_a_hook_cuts(rest, cut):
    text = json.dumps({"command": f"cat .env ; {rest}"})[: len('{"command": "cat .env ') + cut]
    assert "wombat9" not in str(
        withhold_excluded({"tool_input": text, "error": "wombat9"}, PATTERNS)
    )
