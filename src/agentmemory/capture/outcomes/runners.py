"""How the usual test, lint, build and task runners say that a run passed or failed.

A task such as `make check` can start any of them, so a runner is known by its output, not by the
command. Each pattern matches from the start of a line, after any indentation. To add a runner, add
a row here and its real output to `tests/capture/outcomes/runner_output.json`.
"""

import re
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Literal

from agentmemory.common.tool_calls.step import Purpose


@dataclass(frozen=True, eq=False)
class Runner:
    name: str
    purpose: Purpose
    """`other` for a task runner, whose closing line says that a task failed but not why."""
    failed: str = ""
    """The closing line of a failed run. A group, if there is one, holds the counts."""
    passed: str = ""
    problem: str = ""
    """A line that reports one fault. The group, or else the line, is the cause."""
    test: str = ""
    """A line that names a failed test, in its group."""
    why: str = ""
    """The message of a failed test. Unlike `problem`, a passing run may print it too."""
    formats: bool = False
    """Its `problem` only opens a diff or a list of files, and means that they need formatting."""


Field = Literal["failed", "passed", "problem", "test"]

_SOME = r"[1-9]\d*"

# fmt: off
RUNNERS = (
    # Python
    Runner(
        "pytest", "test",
        failed=rf"=* ?((?:\d+ \w+, )*{_SOME} (?:failed|errors?)(?:, \d+ \w+)*) in [\d.]+s",
        passed=r"=* ?(\d+ passed(?:, \d+ (?!failed|error)\w+)*) in [\d.]+s",
        test=r"(?:FAILED|ERROR) (\S+\.py(?:::\S+)?)",
        why=r"E {2,}(\S.*)|(?:FAILED|ERROR) \S+\.py\S* - (.+)",
    ),
    Runner(
        "unittest", "test",
        failed=r"FAILED \(((?:failures|errors)=.*)\)$",
        passed=rf"Ran ({_SOME} tests?) in [\d.]+s\s+OK\b",
        test=r"(?:FAIL|ERROR): (\w+ \([\w.]+\))",
    ),
    Runner("tox", "other", failed=r"evaluation failed :\(", passed=r"congratulations :\)"),
    Runner(
        "ruff, flake8, pylint", "lint",
        failed=rf"Found ({_SOME} errors?)\.$|Your code has been rated .* below fail-under",
        passed=r"All checks passed!|Your code has been rated at 10\.00",
        problem=r"\S+\.pyi?:\d+:\d+: [A-Z]+\d+:? .+|([A-Z]+\d+ .+)\n *--> ",
    ),
    Runner(
        "mypy, pyright", "lint",
        failed=rf"Found ({_SOME} errors?) in \d+ file|({_SOME} errors?), \d+ warnings?, \d+ info",
        passed=r"Success: no issues found|(0 errors), \d+ warnings?, \d+ info",
        problem=r"\S+\.pyi?:\d+(?::\d+)?(?::| -) error: .+",
    ),
    Runner(
        "black, ruff format", "lint",
        failed=r"(\d+ files? would be reformatted)",
        passed=r"\d+ files? (?:would be left unchanged|already formatted)\.?$",
        problem=r"((?i:would reformat)):? \S|unformatted: (.+)",
        formats=True,
    ),
    Runner("pre-commit", "lint", problem=r".*\.\.\.Failed\n- (hook id: .+)"),
    # JavaScript
    Runner(
        "jest", "test",
        failed=rf"Tests: +({_SOME} failed.*)|Test Suites: +{_SOME} failed",
        passed=r"Tests: +((?:\d+ (?:skipped|todo), )*\d+ passed.*)",
        test=r"● (?!Console|Validation|Deprecation)(\S.*)",
        why=r"● (?!Console|Validation|Deprecation)\S.*\n\n +(\S.*)",
    ),
    Runner(
        "vitest", "test",
        failed=rf"Tests +({_SOME} failed.*?) \(|(?:Test Files +{_SOME} failed|Errors +{_SOME} err)",
        passed=r"Tests +(\d+ passed.*?) \(",
        test=r"FAIL +(?:\|\S+\| +)?(\S+\.[cm]?[jt]sx?(?: > .+)?)",
        why=r"FAIL +\S+\.[cm]?[jt]sx?.*\n(\w*Error\b.*)",
    ),
    Runner(
        "bun test", "test",
        failed=rf"((?:\d+ pass\s+)?(?:\d+ (?:skip|todo)\s+)*{_SOME} fail)$"
        r"|# Unhandled error between tests",
        passed=r"(\d+ pass)\s+(?:\d+ (?:skip|todo)\s+)*0 fail$",
        test=r"\(fail\) (.+?)(?: \[[\d.]+m?s\])?$",
        why=r"error: (.+)\n(?:(?:[ \t+@-].*|Expected.*|Received.*)?\n){0,40}?(?:\(fail\) |-{20})",
    ),
    Runner(
        "mocha", "test",
        failed=rf"({_SOME} failing)$",
        passed=r"(\d+ passing) \(\d+m?s?\)",
        test=r"\d+\) (.+):(?=\n\n? +\w*Error\b)",
    ),
    Runner(
        "node --test", "test",
        failed=rf"[#ℹ] (fail {_SOME})$|✖ failing tests:",
        passed=r"[#ℹ] (pass \d+)\s+[#ℹ] fail 0$",
        test=r"not ok \d+ - (.+)|✖ (.+) \([\d.]+ms\)$",
    ),
    Runner(
        "playwright", "test",
        failed=rf"({_SOME} failed)$",
        passed=r"(\d+ passed) \([\d.]+m?s?\)$",
        test=r"\d+\) (\[\w+\] › .+?)(?: ─+)?$",
    ),
    Runner("tsc", "lint", problem=r"\S+(?:\(\d+,\d+\):|:\d+:\d+ -)? ?error TS\d+: .+"),
    Runner(
        "eslint", "lint",
        failed=rf"✖ (\d+ problems? \({_SOME} error.*\))",
        problem=r"\d+:\d+ +error +(.+)",
    ),
    Runner(
        "prettier", "lint",
        passed=r"All matched files use Prettier code style",
        problem=r"\[warn\] (Code style issues found)",
        formats=True,
    ),
    Runner(
        "biome format", "lint",
        problem=r"× (Formatter would have printed the following content)",
        formats=True,
    ),
    Runner(
        "biome", "lint",
        failed=r"× Some (?:errors|warnings) were emitted",
        passed=r"Checked \d+ files? in .*No fixes applied\.(?!\s+Found)",
        problem=r"× (?!Some (?:errors|warnings) were)([A-Z].+)[.:]$|\S+ (lint/\S+) .*━",
    ),
    Runner("npm", "other", failed=r"npm (?:ERR!|error) (?:Lifecycle|code|Test failed|command)"),
    Runner(
        "pnpm", "other",
        failed=r"\[?ELIFECYCLE\b|ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL|Exit status [1-9]",
        problem=r"\[?ERR_PNPM_(?!RECURSIVE_RUN)\w+.+",
    ),
    Runner("yarn", "other", failed=r"error Command failed", passed=r"Done in [\d.]+s\.$"),
    Runner("bun run", "other", failed=r'error: (?:script )?"[^"]+" exited with code'),
    Runner("turbo, nx", "other", failed=r"ERROR +run failed|NX +Running targets? .* failed"),
    # Go
    Runner(
        "go test", "test",
        failed=r"FAIL$|FAIL\t",
        passed=r"ok {2}\t\S+\t|PASS$",
        test=r"--- FAIL: (\S+)",
        why=r"(panic: .+)|# [\w./-]+(?: \[\S+\])?\n(?!#)(.+)",
    ),
    Runner(
        "golangci-lint", "lint",
        failed=rf"({_SOME} issues):$",
        passed=r"(0 issues)\.$",
        problem=r"\S+\.go:\d+:\d+: .+ \([\w-]+\)$",
    ),
    Runner("go build, go vet", "build", problem=r"(?:vet: )?\S+\.go:\d+:\d+: (?!:).+"),
    # Rust
    Runner(
        "cargo test, nextest", "test",
        failed=r"test result: FAILED\. (\d+ passed; \d+ failed)|error: test (?:run )?failed",
        passed=rf"test result: ok\. ({_SOME} passed)|Summary \[.*run: (\d+ passed)(?!.*failed)",
        test=r"test (\S+) \.\.\. FAILED|---- (\S+) stdout ----|FAIL \[ *[\d.]+s\] (.+)",
        why=r"thread '.*panicked at .*:\n(.+)",
    ),
    Runner(
        "cargo build, clippy", "build",
        failed=r"error: (?:could not compile|aborting due to)",
        passed=r"Finished .*target\(s\) in ",
        problem=r"(error(?:\[E\d+\])?: .+)\n *--> ",
    ),
    Runner("rustfmt", "lint", problem=r"(Diff in) \S+\.rs", formats=True),
    # Java
    Runner(
        "junit", "test",
        failed=rf"(?:\[\w+\] )?(Tests run: \d+, +Failures: (?:{_SOME}|0, Errors: {_SOME}))"
        rf"|(\d+ tests? completed, {_SOME} failed)|\[ERROR\] Failed .*: There are test failures",
        passed=r"(?:\[\w+\] )?(Tests run: \d+), Failures: 0, Errors: 0(?!.*Time elapsed)",
        test=r"(\w[\w.]* > .+) FAILED$|\[ERROR\] (?!Tests run:)(\S+) .*<<< (?:FAILURE|ERROR)!",
        why=r"\[ERROR\] (?!Tests run:).*<<< (?:FAILURE|ERROR)!\n(.+)"
        r"|\[ERROR\] (?:Failures|Errors): *\n\[ERROR\] +(.+)",
    ),
    Runner(
        "maven, gradle, ant", "other",
        failed=r"(?:\[INFO\] )?BUILD FAIL(?:ED|URE)|\[ERROR\] (?:\[Help 1\]|To see the full stack)",
        passed=r"(?:\[INFO\] )?BUILD SUCCESS",
    ),
    Runner(
        "javac, kotlinc", "build",
        failed=rf"({_SOME} errors?)$",
        problem=r"(?:\[\w+\] )?\S+\.java:(?:\d+: error:|\[\d+,\d+\]) .+|e: \S+\.kts?:.+",
    ),
    # .NET
    Runner(
        "dotnet test", "test",
        failed=r"Failed! +- (Failed: +\d+, Passed: +\d+)|Test Run Failed"
        r"|Test summary.*failed: [1-9]",
        passed=r"Passed! +- Failed: +0, (Passed: +\d+)|Test Run Successful|Test summary.*failed: 0",
        test=r"Failed (\S+) \[[^\]]*s\]$",
    ),
    Runner(
        "dotnet build", "build",
        failed=rf"Build (?:FAILED\.|failed with)|({_SOME} Error\(s\))",
        passed=r"Build succeeded|0 Error\(s\)",
        problem=r"(\S+ ?: error [A-Z]+\d+: .+?)(?: \[\S+\])?$",
    ),
    # Ruby
    Runner(
        "rspec", "test",
        failed=rf"(\d+ examples?, (?:{_SOME} failures?|0 failures.*errors? occurred))",
        passed=rf"({_SOME} examples?, 0 failures)",
        test=r"rspec \S+:\d+ # (.+)",
        why=r"Failure/Error:.*\n\s+(\S.*(?:\n +\S.*)?)",
    ),
    Runner(
        "minitest", "test",
        failed=rf"\d+ runs, \d+ assertions, "
        rf"({_SOME} failures, \d+ errors|0 failures, {_SOME} err\w+)",
        passed=rf"({_SOME} runs), \d+ assertions, 0 failures, 0 errors",
        test=r"(\w[\w:]*#test_\w+)(?: \[.*\])?:$",
        why=r"\w[\w:]*#test_\w+(?: \[.*\])?:\n(.+(?:\n +\S.*)?)",
    ),
    Runner(
        "rubocop", "lint",
        failed=rf"\d+ files? inspected, ({_SOME} offenses?) detected(?!.* corrected)",
        passed=r"\d+ files? inspected, (no offenses)",
        problem=r"\S+:\d+:\d+: [CWEF]: (?!\[Corrected\]).+",
    ),
    Runner("rake", "other", failed=r"rake aborted!|Command failed with status|Tasks: TOP => "),
    # PHP
    Runner(
        "phpunit", "test",
        failed=r"(Tests: \d+, Assertions: \d+, (?:Errors|Failures): \d+)|(?:FAILURES|ERRORS)!$",
        passed=r"OK \((\d+ tests?)",
        test=r"\d+\) ([\w\\]+::\w+)",
        why=r"\d+\) [\w\\]+::\w+.*\n(.+)",
    ),
    Runner("phpstan", "lint", rf"\[ERROR\] Found ({_SOME} errors?)", r"\[OK\] No errors"),
    Runner("composer", "other", failed=r"Script .+ returned with error code"),
    # C and C++
    Runner(
        "ctest", "test",
        failed=rf"\d+% tests passed, ({_SOME} tests failed out of \d+)|Errors while running CTest",
        passed=r"(100% tests passed)",
        test=r"\d+ - (\S+) \((?:Failed|SEGFAULT|Timeout|Not Run|Subprocess aborted)\)",
    ),
    Runner(
        "gcc, clang", "build",
        failed=r"collect2: error|\d+ errors? generated",
        passed=r"\[100%\] Built target",
        problem=r"\S+\.(?:[ch](?:c|pp|xx)?|m|swift):\d+:\d+: (?:fatal )?error: .+|CMake Error.*"
        r"|(?:\S*ld: )?\S+:(?:\(\S+\)|\d+): (undefined reference to .+)",
    ),
    Runner("make, ninja", "other", failed=r"g?make(?:\[\d+\])?: \*\*\* \[|ninja: build stopped"),
    # Elixir
    Runner(
        "exunit", "test",
        failed=rf"((?:\d+ \w+, )*\d+ tests?, {_SOME} failures?)",
        passed=r"((?:\d+ \w+, )*\d+ tests?, 0 failures)",
        test=r"\d+\) ((?:doc)?test .+ \([\w.]+\))$",
        why=r"\d+\) (?:doc)?test .+\n +\S+:\d+\n +(?:\*\* )?(.+)",
    ),
    Runner(
        "mix, dialyzer", "build",
        failed=rf"== Compilation error|Compilation failed due to|Total errors: {_SOME}",
        passed=r"Generated \w+ app$|done \(passed successfully\)",
        problem=r"\*\* (\((?:Mix|\w*Error)\) .+)",
    ),
    # Any language
    Runner("shellcheck", "lint", problem=r"\^-*\^? (SC\d+.+)"),
    Runner("just", "other", failed=r"error: [Rr]ecipe `.+` failed"),
    Runner("mise", "other", failed=r"(?:\[[^\]\n]+\] |mise )ERROR task failed"),
    Runner("task", "other", failed=r"task: Failed to run task"),
    Runner("husky", "other", failed=r"husky - .* (?:script failed|hook exited)"),
)
# fmt: on

# Programs that print nothing when all is well.
SILENT_ON_SUCCESS = re.compile(
    r"go (?:build|vet)|(?:vue-)?tsc|eslint|flake8|cargo fmt|gcc|g\+\+|cc|clang|javac|shellcheck"
)


@cache
def line_pattern(pattern: str) -> re.Pattern[str]:
    """An empty pattern never matches."""
    return re.compile(rf"(?m)^[^\S\n]*+(?:{pattern})" if pattern else r"\A(?!)")


def matches_in(output: str, field: Field) -> dict[Runner, list[re.Match[str]]]:
    """Each runner whose pattern in this field is found, with what `finditer` would give.

    One pass finds the few lines that any runner has a use for, and only those are tried on each.
    """
    starts = [line.start() for line in _any_runner(field).finditer(f"\n{output}")]
    found = {}
    for runner in RUNNERS if starts else ():
        if pattern := getattr(runner, field):
            matches: list[re.Match[str]] = []
            for match in filter(None, map(line_pattern(pattern).match, repeat(output), starts)):
                if not matches or match.start() >= matches[-1].end():
                    matches.append(match)
            if matches:
                found[runner] = matches
    return found


@cache
def _any_runner(field: Field) -> re.Pattern[str]:
    """It starts with a plain newline, which is far quicker to look for than `^`."""
    patterns = filter(None, (getattr(runner, field) for runner in RUNNERS))
    return re.compile(rf"(?m)\n(?=[^\S\n]*+(?:{'|'.join(patterns)}))")


def captured(match: re.Match[str]) -> str:
    """The text of the group that took part, or nothing, on one line."""
    return " ".join(next(filter(None, match.groups()), "").split())
