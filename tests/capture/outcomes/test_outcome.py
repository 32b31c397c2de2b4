import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentmemory.capture.ingest.describe import describe_call
from agentmemory.capture.outcomes.outcome import Status, outcome_of
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import read_tool_call

RED, GREEN = "1 failed, 2 passed in 0.1s", "3 passed in 0.1s"


def call(command, output="", exit_code=0, failed=False):
    result = output if exit_code is None else {"output": output, "exit_code": exit_code}
    return read_tool_call("Bash", {"command": command}, result, failed)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("make", True),
        ("cd app && make && echo ok", True),
        ("cat input | make", True),
        ("set -o pipefail; make | tail", True),
        ("set -e\nmake\necho ok", True),
        ("bash -lc 'cd app && make'", True),
        ("make > build.log 2>&1  # then; look", True),
        ("make | tail", False),
        ("make; echo done", False),
        ("make || true", False),
        ("make &", False),
        ("test -f app || make", False),
        ("set -e; set +e; make; echo ok", False),
        ("for each in a b; do make; done", False),
        ("bash -c 'make' | tail", False),
    ],
)
def test_whether_the_exit_code_speaks_for_a_step(command, shown):
    assert outcome_of(call(command, "some output")).status is (
        Status.PASSED if shown else Status.UNKNOWN
    )


@pytest.mark.parametrize(
    ("command", "action", "purpose"),
    [
        ("CI=1 uv run --with x python -m pytest -q", "pytest", "test"),
        ("corepack pnpm --filter web run test:unit", "pnpm run test:unit", "test"),
        ("sandbox exec npm run build", "npm run build", "build"),
        ("cargo +nightly fmt", "cargo fmt", "fix"),
        ("cargo fmt --check", "cargo fmt", "lint"),
        ("npx eslint --fix .", "eslint", "fix"),
        (".\\gradlew.bat test", "gradlew test", "test"),
        ("pnpm --filter web exec vitest run", "vitest", "test"),
        ("yarn workspace web test", "yarn test", "test"),
        ("npm -w web run lint", "npm run lint", "lint"),
        ("./gradlew clean :app:test", "gradlew :app:test", "test"),
        ("make -j 4 test", "make test", "test"),
        ("just ci", "just ci", "lint"),
        ("ruff format --diff", "ruff format", "lint"),
        ("python manage.py test", "python manage.py test", "test"),
        ("pwsh -Command 'Set-Location web; npm test'", "npm test", "test"),
        ("npm ci", "npm ci", "other"),
        ("pip install pytest", "pip install", "other"),
        ("git checkout -b test", "git checkout", "other"),
        ("mkdir build", "mkdir", "other"),
    ],
)
def test_a_step_is_named_by_its_program(command, action, purpose):
    step = shell.main_step(command)
    assert (step.action, step.purpose) == (action, purpose)


@pytest.mark.parametrize(
    ("command", "output", "exit_code", "title"),
    [
        ("pytest; code=$?; rm -r tmp; exit $code", RED, 1, "pytest failed: 1 failed, 2 passed"),
        ("ruff check && pytest && git push", RED, 1, "pytest failed: 1 failed, 2 passed"),
        ("./one && ./two", "", 2, "one && two failed: exit code 2"),
        ("ls x && ./two", "ls: x: No such file", 2, "ls failed: ls: x: No such file"),
        (
            "bun run lint | tail -1; bun run test | tail -2",
            'error: script "lint" exited with code 1\n 9 pass\n 0 fail',
            0,
            "bun run lint failed: no cause shown",
        ),
        ("pytest | grep -c FAILED", "0", 1, "Ran pytest"),
        ("pytest | tail -1", GREEN, 0, "pytest passed: 3 passed"),
        ("go test ./... | head -1", "ok  \tshop\t0.1s", 0, "Ran go test ./..."),
        ("sleep 2; echo x; exit 2", "x", 2, "sleep 2; echo x; exit 2 failed: x"),
        ("pytest && grep -q x log", GREEN, 1, "Ran pytest && grep -q x log"),
        ("mocha | tail", "1 passing (2ms)\r\n1 failing\r\n", 0, "mocha failed: 1 failing"),
        (
            "pnpm -r test | tail",
            "apps/web test:  Tests  1 failed | 2 passed (3)",
            0,
            "pnpm test failed: 1 failed | 2 passed",
        ),
        ("gh api logs | tail", RED, 0, "Ran gh api logs"),
        ("npm test", "Command running in background with ID: b1", None, "Started npm test"),
    ],
)
def test_a_title_says_only_what_the_evidence_shows(command, output, exit_code, title):
    assert describe_call(call(command, output, exit_code), "").title == title


@pytest.mark.parametrize(
    "result",
    [
        "Exit code 3\napp.ini is missing",
        "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 3\n"
        "Output:\napp.ini is missing",
        "Script completed\nWall time 0.1 seconds\nOutput:\n\n"
        '{"exit_code":3,"output":"app.ini is missing"}',
        {
            "llmContent": "<untrusted_context>\nOutput: app.ini is missing\n"
            "Exit Code: 3\n</untrusted_context>"
        },
        {"output": "app.ini is missing", "metadata": {"exit": 3}},
    ],
)
def test_a_hosts_wrapper_is_no_part_of_the_cause(result):
    found = read_tool_call("Bash", {"command": "./deploy.sh"}, result, False)
    assert (found.exit_code, outcome_of(found).cause.text) == (3, "app.ini is missing")


def test_a_success_event_with_no_code_is_a_pass_whatever_it_logged():
    result = {"stdout": "error: logged\nExit code 1", "stderr": "", "interrupted": False}
    found = read_tool_call("Bash", {"command": "npm test"}, result, False)
    assert outcome_of(found).status is Status.PASSED


def test_a_refused_edit_changed_no_file():
    refusal = "The user doesn't want to proceed with this tool use."
    edit = read_tool_call("Edit", {"file_path": "a.py"}, refusal, True)
    assert describe_call(edit, "").type == "other"


pieces = st.sampled_from(
    [
        *("cd a", "set -e", "make", "bash -c ", "npm ", "run ", "env ", "X=1 ", "for ", "do "),
        *("done", "FAIL", "error: ", "1 fail"),
        *"'\"\\|&;()$<>#\n -",
    ]
)  # fmt: skip
lines = st.lists(pieces, max_size=14).map("".join)


@given(lines, lines, st.sampled_from([None, 0, 1, 2]))
def test_any_line_has_an_outcome_that_agrees_with_its_exit_code(command, output, exit_code):
    found = call(command, output, exit_code)
    outcome = outcome_of(found)
    if exit_code == 2 and found.command:
        assert outcome.failed
    if outcome.status is Status.PASSED and outcome.evidence == "exit code" and outcome.step:
        assert found.exit_code == 0
    assert all(step.words for step in shell.steps(command))
