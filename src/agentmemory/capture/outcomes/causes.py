"""Finds the line of a failed call's output that says why, and tells one cause from another."""

import re
from dataclasses import dataclass
from itertools import chain, islice

from agentmemory.capture.outcomes.runners import RUNNERS, Runner, captured, line_pattern, matches_in
from agentmemory.common.text import one_line
from agentmemory.store.record import short_hash

# The cause of any formatter's failed check. Each formatter has a fingerprint of its own.
UNFORMATTED = "Files are not formatted"

_MOST_TESTS = 50
_DECORATION = " \t│┃|✘✖×✗❌>\u2009"
# A code frame, a diff, a passing test or an echoed command: none says why.
_BESIDE_THE_POINT = re.compile(
    r"\d* *\d+ *[|│]|[+-](?!-- FAIL)|@@ |\^|at \S+ \(|\$ |\[[\w:.-]+\] \$ |\(pass\)|[✓✔] |ok\b"
    r"|=== RUN|(?i:warning|warn|hint|note|info|help)\b|\[… \d+ characters|\W+$"
    r"|\S+:\d+: (?:warning|note): |\[(?:INFO|WARNING)\]"
)
# From the most telling kind of line to the least.
_TELLING = tuple(
    re.compile(pattern)
    for pattern in (
        r"\*\* \(\w|E {2,}\S|(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception)(?: \[\w+\])?:|panic:"
        r"|Assertion |(?i:fatal|error)(?:\[\w+\])?: |\[(?:ERROR|FATAL)\] |npm (?:ERR!|error) "
        r"|\S+:? (?:- )?(?:fatal )?error[: ]+\S|thread '.*panicked|! \[(?:remote )?rejected"
        r"|.{0,200}(?:command not found|Permission denied|is not recognized as )",
        r"(?i:.{0,200}?\b(?:failed|cannot|can't|could not|not found|no such|denied|refused|error"
        r"|unable to|invalid|timed out|already in use|does not exist|not permitted|no matches)\b)",
        r"\S+\.\w+:\d+:",
    )
)
_LOCATED = re.compile(r"\S+\.\w+:\d+:|\[[A-Z]\] ")
_SOURCE_LINE = re.compile(r"(\S+\.[a-z]{1,4})[:(]\d+[:,)]")
_ASSERTION = re.compile(r"(?i)assert|expect|match \(=\) failed")
_PYTEST_HEADING = re.compile(r"(?m)^_{3,} (.{3,160}?) _{3,}$")
_VARIABLE = re.compile(
    r"(?:(?<=branch )|(?<=branch ')|(?<=refspec )|(?<=remote ref ))[\w./-]*\w"
    r"|(?<=\] )\s*[\w./-]+ -> [\w./-]+"
    r"|(?<![\w@./\\~:-])(?:\w+://\S+|(?:[A-Za-z]:)?[\w.~-]*(?:[\\/][A-Za-z_.][\w.@~-]*)"
    r"[\w./\\@~-]*|[\w.-]+\.[a-z]{1,4}(?=[:(]\d))"
    r"|\b(?:0x[0-9a-f]+|[0-9a-f]{8}-[0-9a-f-]{27}|(?=[a-f]*\d)[0-9a-f]{7,64}"
    r"|\d+(?:\.\d+)*[a-z]{0,2})\b"
)
_SHELL_PREFIX = re.compile(r"(?:(?:\S*/)?(?:ba|z|da)?sh|\(eval\)):(?: line)? ?\d*:? ")
# Long enough to crowd out the reason, so that every failure of one plugin would read alike.
_MAVEN_PREAMBLE = re.compile(
    r"(?<=^\[ERROR\] )Failed to execute goal (?:\S+ \(\S+\) )?on project \S+: "
    r"(?:Execution \S+ of goal \S+ failed: )?"
)
_FEW_LINES = 6
_LAST_LINES = 60


@dataclass(frozen=True)
class Cause:
    text: str
    """Empty if the output does not say, as when `tail` kept only the runner's closing lines."""
    fingerprint: str
    """Equal for the same error in another folder, on another branch or at another line."""
    tests: tuple[str, ...] = ()
    """The tests that failed, as the runner names them."""
    is_in_code: bool = False
    """Whether it is a fault that a compiler or a linter found."""
    file: str = ""
    """The source file that the cause's line points to, if it does."""


def find_cause(output: str) -> Cause:
    if "\\n\\n" in output:  # Some commit hooks print their newlines escaped.
        output = output.replace("\\n", "\n")
    tests, message = _failed_tests(output)
    problem, runner = (message, None) if message else _reported_problem(output)
    text = one_line(problem or _telling_line(output), 240)
    if runner and runner.formats:
        return Cause(UNFORMATTED, _fingerprint(text), tests, is_in_code=True)
    is_in_code = runner is not None and runner.purpose != "other"
    file = located[1] if (located := _SOURCE_LINE.match(text)) else ""
    # One failed assertion reads like any other, so its test is part of what it is.
    test = "".join(tests[:1] or _PYTEST_HEADING.findall(output)[:1])
    fingerprint = _fingerprint(text, test if _ASSERTION.search(text) else "")
    return Cause(text, fingerprint, tests, is_in_code or bool(file), file)


def all_problems(output: str) -> dict[str, str]:
    """Each kind of fault that a linter or a compiler reports, by its fingerprint."""
    matches = chain.from_iterable(matches_in(output, "problem").values())
    texts = (one_line(captured(m) or m[0], 240) for m in islice(matches, _MOST_TESTS))
    return {_fingerprint(text): text for text in texts}


def variable_parts(cause: str) -> list[str]:
    """The paths, branch names and numbers that the fingerprint ignores, in order."""
    return _VARIABLE.findall(cause)


def _fingerprint(text: str, test: str = "") -> str:
    return text and short_hash(_VARIABLE.sub("#", _SHELL_PREFIX.sub("", text)) + test)


def _failed_tests(output: str) -> tuple[tuple[str, ...], str]:
    """Their names, and the first one's message. What passing tests logged is no cause."""
    naming, closings = matches_in(output, "test"), matches_in(output, "failed")
    for runner in RUNNERS:
        named = naming.get(runner, [])
        if named or (runner.why and runner in closings):
            tests = tuple(dict.fromkeys(captured(each)[:200] for each in named))[:_MOST_TESTS]
            if why := line_pattern(runner.why).search(output):
                return tests, captured(why)
            if named:
                after = _lines(output[named[0].end() :].partition("\n")[2])[:12]
                raised = next((line for line in after if _TELLING[0].match(line)), "")
                return tests, raised or tests[0]
    return (), ""


def _reported_problem(output: str) -> tuple[str, Runner | None]:
    """The first fault that a runner reports, and that runner."""
    found = [(matches[0], each) for each, matches in matches_in(output, "problem").items()]
    if not found:
        return "", None
    first, runner = min(found, key=lambda pair: pair[0].end())
    return captured(first) or first[0].strip(), runner


def _telling_line(output: str) -> str:
    closings = matches_in(output, "failed")
    if any(each.purpose in ("test", "lint") for each in closings) or any(
        each.purpose == "test" for each in matches_in(output, "passed")
    ):
        return ""  # The rest is what tests logged, or quoted code, and would mislead.
    summed_up = [match.span() for matches in closings.values() for match in matches]
    for start, end in sorted(summed_up, reverse=True):
        output = output[:start] + "\n" + output[end:].partition("\n")[2]
    # A program stops soon after it meets the error that it cannot get over.
    lines = _lines("\n".join(output.splitlines()[-_LAST_LINES:]))
    if "Traceback (most recent call last):" in lines:
        raised = [line for line in lines if _TELLING[0].match(line)]
        return raised[-1] if raised else lines[-1]
    places = (n for pattern in _TELLING for n, line in enumerate(lines) if pattern.match(line))
    # A program that says little before it fails is saying why. A runner's leftovers are not.
    place = next(places, 0 if len(lines) <= _FEW_LINES and not summed_up else len(lines))
    cause, *rest = lines[place:] or [""]
    if cause.endswith(":") and rest:
        located = next((line for line in rest if _LOCATED.match(line)), "")
        tagged = rest[0].startswith("[") and rest[0].endswith("]")
        cause += f" {rest[0]} {located}" if tagged else f" {rest[0]}"
    return re.sub(r"^(?:E {2,}|\*\* )", "", cause)


def _lines(output: str) -> list[str]:
    stripped = (
        _MAVEN_PREAMBLE.sub("", raw.strip(_DECORATION))[:300] for raw in output.splitlines()
    )
    return [line for line in stripped if line and not _BESIDE_THE_POINT.match(line)]
