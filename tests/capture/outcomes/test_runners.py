"""`runner_output.json` holds each runner's real output for a tiny project, right and wrong."""

import json
from pathlib import Path

import pytest

from agentmemory.capture.outcomes.outcome import Status, outcome_of
from agentmemory.capture.outcomes.runners import RUNNERS, line_pattern, matches_in
from agentmemory.common.tool_calls.call import read_tool_call

RUNS = json.loads(Path(__file__).with_name("runner_output.json").read_text(encoding="utf-8"))
FAILED = {run["command"]: run["output"] for run in RUNS if run["exitCode"]}
PASSED = {run["command"]: run["output"] for run in RUNS if not run["exitCode"]}

# They print the script's own output and no word of their own.
NO_SIGN_OF_FAILURE = {"npm run lint"}
NO_SIGN_OF_A_PASS = {
    "npm run lint",
    "pnpm run lint",
    "bun run lint",
    "make",
    "pre-commit run --all-files",
}
CAUSES = {
    "python -m unittest": "AssertionError: 3 != 4",
    "pytest": "AssertionError: 3 != 4",
    "ruff check": "I001",
    "mypy cart.py": "Incompatible return value type",
    "flake8": "F401",
    "black --check .": "Files are not formatted",
    "prettier --check cart.js": "Files are not formatted",
    "cargo fmt --check": "Files are not formatted",
    "tox": "AssertionError: 3 != 4",
    "jest": "expect(received).toBe(expected)",
    "vitest run --globals": "expected 3 to be 4",
    "bun test": "expect(received).toBe(expected)",
    "mocha": "3 == 4",
    "node --test": "3 == 4",
    "tsc --noEmit cart.ts": "TS2322",
    "eslint .": "'tax' is assigned a value but never used",
    "biome check cart.js": "Files are not formatted",
    "go test ./...": "TestTotal",
    "go build ./...": "undefined: rate",
    "golangci-lint run": "func unused is unused",
    "cargo test": "assertion `left == right` failed",
    "cargo build": "cannot find value `tax`",
    "cargo clippy -- -D warnings": "unneeded `return` statement",
    "gradle --offline --no-daemon build": "cannot find symbol",
    "mvn -o -B test": "expected: <4> but was: <3>",
    "dotnet build": "CS0103",
    "rspec": "expected: 4",
    "rake test": "Expected: 3",
    "rubocop --only Layout cart.rb": "Layout/ExtraSpacing",
    "phpunit CartTest.php": "Failed asserting that 4 is identical to 3",
    "make": "undeclared",
    "ctest --test-dir build": "total",
    "mix test": "Assertion with == failed",
    "mix compile": "undefined function tax/0",
    "just test": "AssertionError: 3 != 4",
    "mise run test": "AssertionError: 3 != 4",
}


def outcome(command, output, exit_code):
    result = {"output": output, "exit_code": exit_code}
    return outcome_of(read_tool_call("Bash", {"command": command}, result, False))


def through_tail(command, output):
    return outcome(f"{command} 2>&1 | tail -12", "".join(output.splitlines(True)[-12:]), 0)


@pytest.mark.parametrize("command", FAILED)
def test_a_failure_behind_a_pipe_is_seen(command):
    expected = Status.UNKNOWN if command in NO_SIGN_OF_FAILURE else Status.FAILED
    assert outcome(f"{command} 2>&1 | cat", FAILED[command], 0).status is expected
    assert through_tail(command, FAILED[command]).status is not Status.PASSED


@pytest.mark.parametrize("command", PASSED)
def test_a_pass_behind_a_pipe_needs_the_runners_word(command):
    expected = Status.UNKNOWN if command in NO_SIGN_OF_A_PASS else Status.PASSED
    assert through_tail(command, PASSED[command]).status is expected


@pytest.mark.parametrize("command", FAILED)
def test_the_exit_code_outranks_the_output(command):
    assert outcome(command, FAILED[command], 0).status is Status.PASSED
    assert outcome(command, PASSED[command], 1).status is Status.FAILED


@pytest.mark.parametrize(("command", "cause"), CAUSES.items())
def test_the_cause_is_the_fault_and_not_what_a_test_logged(command, cause):
    assert cause in outcome(command, FAILED[command], 1).cause.text


@pytest.mark.parametrize("command", FAILED)
def test_a_task_that_wraps_a_runner_fails_with_it(command):
    wrapped = outcome("./scripts/check.sh 2>&1 | cat", FAILED[command], 0)
    assert wrapped.failed == (command not in NO_SIGN_OF_FAILURE)


@pytest.mark.parametrize("field", ["failed", "passed", "problem", "test"])
def test_one_pass_finds_what_each_runner_would_alone(field):
    output = "\n".join(run["output"] for run in RUNS)
    alone = {
        runner.name: [match.span() for match in matches]
        for runner in RUNNERS
        if (matches := list(line_pattern(getattr(runner, field)).finditer(output)))
    }
    together = matches_in(output, field).items()
    assert len(alone) > 5
    assert {runner.name: [each.span() for each in found] for runner, found in together} == alone


def test_mavens_lines_about_a_class_or_a_plugin_are_no_test_no_cause_and_no_pass():
    command = "mvn -o -B test"
    assert outcome(command, FAILED[command], 1).cause.tests == ("CartTest.total",)
    cut = through_tail(command, FAILED[command])
    assert (cut.status, cut.cause.text) == (Status.FAILED, "")
    first_class = PASSED[command].partition("[INFO] Running TaxTest")[0]
    assert outcome(f"{command} | head -30", first_class, 0).status is Status.UNKNOWN


@pytest.mark.parametrize(
    ("command", "output", "cause"),
    [
        (
            "mvn test",
            "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal org.apache.maven.plugins:"
            "maven-surefire-plugin:3.2.5:test (default-test) on project shop: Cannot access it",
            "[ERROR] Cannot access it",
        ),
        (
            "make",
            "/usr/bin/ld: a.o: in function `main':\na.c:(.text+0x5): undefined reference to `t'\n"
            "collect2: error: ld returned 1 exit status\nmake: *** [<builtin>: a] Error 1",
            "undefined reference to `t'",
        ),
        (
            "ruby a.rb",
            "a.rb:4: warning: possibly useless use of a literal\na.rb:5: syntax errors found",
            "a.rb:5: syntax errors found",
        ),
    ],
)
def test_the_cause_is_not_the_noise_before_it(command, output, cause):
    assert outcome(command, output, 1).cause.text == cause


@pytest.mark.parametrize(
    "command", ["make -i test", "mvn -fn test", "mvn test -Dmaven.test.failure.ignore=true"]
)
def test_a_run_that_was_told_to_ignore_errors_is_judged_by_its_output(command):
    assert outcome(command, "", 0).status is Status.UNKNOWN
    assert outcome(command, FAILED["mvn -o -B test"], 0).failed
