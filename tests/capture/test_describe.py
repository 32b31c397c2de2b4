import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentmemory.capture.ingest.describe import describe_call
from agentmemory.capture.outcomes.outcome import outcome_of
from agentmemory.common.events import is_own_tool, without_injected
from agentmemory.common.json_values import bounded
from agentmemory.common.tool_calls.call import read_tool_call

PATCH = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n+y\n*** End Patch"


def described(name, given, output="", failed=False, cwd="/code/shop"):
    return describe_call(read_tool_call(name, given, output, failed), cwd)


def fingerprint(output, command="make"):
    return outcome_of(read_tool_call("Bash", {"command": command}, output, True)).cause.fingerprint


@pytest.mark.parametrize(
    ("name", "given", "kind", "title"),
    [
        ("Edit", {"file_path": "/code/shop/src/auth.ts"}, "file_edit", "Edited src/auth.ts"),
        ("edit", '{"filePath": "src/auth.ts"}', "file_edit", "Edited src/auth.ts"),
        ("apply_patch", {"command": PATCH}, "file_edit", "Edited a.py, b.py"),
        ("write_to_file", {"TargetFile": "/etc/motd"}, "file_write", "Wrote /etc/motd"),
        ("read_file", {"absolute_path": "/code/shop/a.md"}, "file_read", "Read a.md"),
        ("Grep", {"pattern": "jose", "path": "src"}, "search", "Searched for jose"),
        ("WebFetch", {"url": "https://example.com"}, "web_fetch", "Fetched https://example.com"),
        ("google_web_search", {"query": "wal"}, "web_fetch", "Searched the web for wal"),
        ("Task", {"description": "Find callers"}, "subagent", "Delegated: Find callers"),
        ("TodoWrite", {"todos": []}, "task", "Used TodoWrite"),
        ("Shell", {"command": "cd app && npm ci 2>&1 | tail"}, "command_run", "Ran npm ci"),
        ("mcp__tracker__create_issue", {"id": 1}, "other", "Used mcp__tracker__create_issue"),
    ],
)
def test_titles_say_what_happened(name, given, kind, title):
    description = described(name, given)
    assert (description.type, description.title) == (kind, title)


def test_an_edit_in_several_parts():
    edits = [{"old_string": "a,", "new_string": "a,\nb"}, {"old_string": "c", "new_string": ""}]
    call = read_tool_call("MultiEdit", {"file_path": "x.py", "edits": edits}, "", False)
    assert (call.replacements, call.added_lines) == ([("a,", "a,\nb"), ("c", "")], ["b"])


def test_windows_paths_become_project_paths():
    edit = described("Edit", {"file_path": "C:\\Dev\\Shop\\src\\a.cs"}, cwd="c:/dev/shop/")
    assert edit.files == ["src/a.cs"]


@pytest.mark.parametrize(
    ("command", "output", "title"),
    [
        ("uv run pytest | tail -1", "2 errors in 0.1s", "pytest failed: 2 errors"),
        ("git push", "To origin\nerror: failed to push", "git push failed: error: failed to push"),
        ("CI=1 npx jest", {"stdout": "", "exit_code": 3}, "jest failed: exit code 3"),
        (
            "cargo build 2>&1 | tail",
            "   Compiling shop\nerror[E0432]: unresolved import `money`",
            "cargo build failed: error[E0432]: unresolved import `money`",
        ),
        (
            "python3 tools/seed.py",
            "Traceback (most recent call last):\n  File \"x\", line 1\nKeyError: 'DB_URL'",
            "python3 seed.py failed: KeyError: 'DB_URL'",
        ),
        (
            'git add . && git commit -m "$(cat <<\'EOF\'\nfix; it\'s "done"\nEOF\n)"',
            {"llmContent": "", "error": {"message": "fatal: unable to write index"}},
            "git add && git commit failed: fatal: unable to write index",
        ),
    ],
)
def test_failures_are_seen_without_a_failure_event(command, output, title):
    description = described("Bash", {"command": command}, output)
    assert (description.type, description.title, description.importance) == ("error", title, 8)


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("grep -r TODO src", "Exit code 1", True),
        ("cat build.log", "error: linker not found\n3 failed", False),
        ("pytest", "error: expected, and logged\n12 passed in 0.1s", False),
        ("curl localhost/x", '{"error": "not found"}', False),
        ("npm test", "The user doesn't want to proceed with this tool use.", True),
    ],
)
def test_what_only_looks_like_a_failure(command, output, failed):
    assert described("Bash", {"command": command}, output, failed).type == "command_run"


def test_input_cut_short_by_a_hook_is_still_read():
    cut = json.dumps({"command": 'git commit -m "' + "long " * 2000})[:4000]
    assert described("Bash", cut, "hook refused", True).title == "git commit failed: hook refused"


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("fatal: The current branch {} has no upstream branch.", "fix-1", "team/new_idea"),
        ("Error: ENOENT: no such file, open '{}'", "/home/a/x/.cache/1", "C:\\Users\\b\\y.txt"),
        ("Error: listen EADDRINUSE: address already in use :::{}", "3000", "8080"),
        ("{}: error: Missing return statement", "src/a.py:10", "b.py:7"),
        ("fatal: bad object {}", "9f2c1ab", "00e1d2c3b4"),
        ("Error: timed out after {}", "30s", "1500ms"),
    ],
)
def test_a_fingerprint_ignores_paths_branches_and_numbers(template, one, other):
    assert fingerprint(template.format(one)) == fingerprint("Starting\n" + template.format(other))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("ModuleNotFoundError: No module named '{}'", "yaml", "numpy"),
        ("Error: Cannot find module '{}'", "@acme/ui", "@acme/db"),
        ("a.ts(1,2): error {}: see above", "TS2345", "TS7006"),
        ("____ {} ____\nE   assert 1 == 2", "test_total", "test_tax"),
    ],
)
def test_a_fingerprint_keeps_what_tells_errors_apart(template, one, other):
    assert fingerprint(template.format(one)) != fingerprint(template.format(other))


def test_our_own_tools_are_known_under_every_hosts_name():
    ours = ["mcp__agentmemory__memory_recall", "mcp_agentmemory_memory_save", "MCP:memory_save"]
    assert all(map(is_own_tool, ours))
    assert not any(map(is_own_tool, ["save_memory", "mcp__redis__memory_usage", "Agent"]))


def test_injected_context_is_removed_and_a_mention_of_it_is_not():
    block = '<agentmemory-context project="x">old</agentmemory-context>'
    escaped = block.replace("<", "&lt;").replace(">", "&gt;")
    assert without_injected(f"a{block}b{escaped}c") == "abc"
    assert without_injected("What is <agentmemory-context>?") == "What is <agentmemory-context>?"


def test_long_json_keeps_its_shape_and_both_ends():
    kept = bounded({"stdout": "start" + "x" * 90_000 + "end", "exit_code": 1}, 16_000)
    assert (kept["stdout"][:5], kept["stdout"][-3:], kept["exit_code"]) == ("start", "end", 1)
    assert 15_000 < len(kept["stdout"]) <= 16_000
    assert len(json.dumps(bounded([{"n": n} for n in range(50_000)], 16_000))) < 16_000


keys = st.sampled_from(["command", "file_path", "input", "error", "stdout", "content", "paths"])
shell_like = st.text(alphabet="ab -|&;'\"\\\n<>=$(){}:/.1", max_size=40)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | shell_like,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["Bash", "Edit", "Read", "Grep", "x"]), values, values, st.booleans())
def test_any_call_gets_a_short_title(name, arguments, output, failed):
    assert 0 < len(described(name, arguments, output, failed).title) <= 120
