"""What one session shows of how work is done in its project.

The playbook and the notice of an old failure are worked out from the latest of these records, so
that neither has to read any session again.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

from pydantic import Field

from agentmemory.advice.file_purpose import purpose_of
from agentmemory.advice.fixes import safety
from agentmemory.advice.runs import RULES_VERSION, Act, Run, run_of, runs_begun
from agentmemory.capture.outcomes.causes import UNFORMATTED
from agentmemory.capture.records import Observation, Session
from agentmemory.common.paths import is_path, is_scratch, relative_path
from agentmemory.common.text import one_line
from agentmemory.common.tool_calls import programs, shell
from agentmemory.common.tool_calls.call import ToolKind
from agentmemory.common.tool_calls.options import options_of
from agentmemory.common.tool_calls.step import Step
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import Entry, Model, Record, Timestamp, short_hash

# `npm run test` is `npm test`, but `bun test` is not the script that `bun run test` runs.
_SCRIPT_RUNNER = re.compile(r"(?:(?<=npm)|(?<=yarn)) run(?= )")
_EVERYTHING = re.compile(r"\./\.\.\.|run|(?:\./)?(?:tests?|spec)/?|.+\.slnx?")
_MOST_OF_EACH = 40
_LONGEST_CHECK = 160
_LONGEST_FOLLOW_UP = 120
_PLACE_IN_A_FILE = re.compile(r"^\S+\.\w+[:(]\d+(?:[:,]\d+)?\)?:? +")
_READERS = ("cat", "sed", "nl", "head")
_CHANGES_CODE = re.compile(
    r"rm|mv|cp|sed|perl|patch|tee|python[\d.]*|node"
    r"|git (?:apply|checkout|switch|restore|revert|reset|pull|merge|rebase|cherry-pick)"
)


class Seen(Model):
    """A line of text, and the observation that it comes from."""

    text: str
    observation_id: str


class Check(Seen):
    # The same for every way of running this check in this folder.
    key: str
    narrowed: bool = False
    passed: bool = False
    times: int = 1


class Fault(Seen):
    # The same for this complaint about any file.
    fingerprint: str


class Failing(Seen):
    key: str
    action: str
    # The check with the tests that it was narrowed to, as `passes_in` names it.
    scope: str = ""
    at: Timestamp
    before_edits: bool


class Practice(Record):
    kind = "practice"
    namespace = "mem:practice"
    bulk_starts_at = "checks"

    session_id: str
    project: str | None = None
    branch: str | None = None
    created_at: Timestamp
    rules_version: int
    checks: list[Check] = Field(default_factory=list)
    # What each file that was read and not edited is for, by its path.
    reads: dict[str, Seen] = Field(default_factory=dict)
    follow_ups: list[Seen] = Field(default_factory=list)
    # The tests and errors that were still failing when the session last looked.
    failing: list[Failing] = Field(default_factory=list)
    # The checks that were run again only because `tail` had cut off why they failed.
    cut_short: list[Seen] = Field(default_factory=list)
    # The kinds of fault that linters found.
    faults: list[Fault] = Field(default_factory=list)
    # When each check last passed.
    passed_at: dict[str, Timestamp] = Field(default_factory=dict)

    def entry(self) -> Entry:
        quoted = chain(
            self.checks,
            self.reads.values(),
            self.follow_ups,
            self.failing,
            self.cut_short,
            self.faults,
        )
        return Entry(
            time=self.created_at,
            project=self.project,
            session_id=self.session_id,
            tags=[f"failing:{each.key}" for each in self.failing],
            sources=list({each.observation_id for each in quoted}),
        )


def latest_practice(call: Call, project: str | None, sessions: int) -> list[Practice]:
    return call.records.find(Practice, Query(project=project, include_global=False, limit=sessions))


def practice_of(session: Session, observations: Sequence[Observation], acts: list[Act]) -> Practice:
    runs = [act for act in acts if isinstance(act, Run)]
    prompts = [each for each in observations if each.user_prompt]
    return Practice(
        id=f"prc_{short_hash(session.id)}",
        session_id=session.id,
        project=session.project,
        agent_id=session.agent_id,
        author=session.author,
        branch=session.branch,
        created_at=session.last_active,
        rules_version=RULES_VERSION,
        checks=_checks([*runs, *runs_begun(observations)], _inner_folders(observations)),
        reads=_reads(observations),
        follow_ups=[
            Seen(text=one_line(each.user_prompt or "", _LONGEST_FOLLOW_UP), observation_id=each.id)
            for each in prompts[1:]
            if len(each.user_prompt or "") <= _LONGEST_FOLLOW_UP
        ][-_MOST_OF_EACH:],
        failing=_left_failing(acts),
        cut_short=_cut_short(acts),
        faults=_faults(runs),
        passed_at=passes_in(runs),
    )


def passes_in(runs: Iterable[Run]) -> dict[str, Timestamp]:
    """When each check last passed: under its name if it ran whole, else under its scope."""
    return {
        _scope(step) if is_narrowed(step) else step.action: run.observation.timestamp
        for run in runs
        for step in run.outcome.passed
        if step.is_check
    }


def _scope(step: Step) -> str:
    return short_hash(step.action, *sorted(step.targets))


def failure_keys(run: Run) -> dict[str, str]:
    """A key for each failed test, or else for the fault in the code, with its name."""
    cause, step = run.outcome.cause, run.outcome.step
    if cause.tests:
        return {short_hash(test): test for test in cause.tests}
    is_fault = cause.is_in_code and step is not None
    # The fingerprint ignores the file, but the same complaint about another file is another fault.
    return (
        {short_hash(cause.fingerprint, cause.file): cause.text} if is_fault and cause.file else {}
    )


def is_narrowed(step: Step) -> bool:
    own = options_of(step.words[0])
    picks_tests = not step.flags.isdisjoint(
        {*programs.PICKS_TESTS, *own.selectors} - {*own.settings}
    )
    return picks_tests or not all(map(_EVERYTHING.fullmatch, step.targets))


def _inner_folders(observations: Sequence[Observation]) -> set[str]:
    """The names that the session's files show only below the top, as `cart` in `web/cart/a.js`."""
    used = (path for each in observations if each.type != "error" for path in each.files)
    folders = [path.split("/")[:-1] for path in set(used) if not is_path(path)]
    at_the_top = {names[0] for names in folders if names}
    return {name for names in folders for name in names[1:]} - at_the_top


def _checks(runs: list[Run], inner_folders: set[str]) -> list[Check]:
    found: dict[str, Check] = {}
    for run in runs:
        for step in run.steps:
            folder = run.folder_of(step)
            if step.purpose == "other" or folder is None or step.writes_a_file:
                continue
            if run.never_started and step not in run.outcome.passed:
                continue  # It may be the wrong way to run it.
            if folder == step.folder and folder.partition("/")[0] in inner_folders:
                continue  # An earlier `cd` had left the shell below the top, where this fails.
            top = run.observation.cwd or "\0"
            here = top if folder in ("", ".") else f"{top}/{folder}"
            words = [relative_path(w, here) if top in w else w for w in step.typed]
            text = shell.line_of("" if folder == "." else folder, step.setup, words)
            # A scratch script, or a variable of a loop, is gone by the next session.
            is_passing = any(map(is_scratch, words[: step.name_ends])) or re.search(
                r"\$\{?[a-z](?!nv:)", " ".join(words[: step.name_ends])
            )
            if len(text) <= _LONGEST_CHECK and safety.is_routine(step) and not is_passing:
                earlier = found.get(text)
                found[text] = Check(
                    text=text,
                    observation_id=run.observation.id,
                    key=f"{folder.strip('.')} {_SCRIPT_RUNNER.sub('', step.action)} {step.purpose}",
                    narrowed=is_narrowed(step),
                    passed=step in run.outcome.passed or bool(earlier and earlier.passed),
                    times=earlier.times + 1 if earlier else 1,
                )
    return sorted(found.values(), key=lambda check: check.narrowed)[:_MOST_OF_EACH]


def _cut_short(acts: Sequence[Act]) -> list[Seen]:
    found: dict[str, Seen] = {}
    for cut, again in pairwise(acts):
        if isinstance(cut, Run) and isinstance(again, Run) and (step := cut.outcome.step):
            hid_cause = cut.outcome.failed and "tail" in step.filters and not cut.outcome.cause.text
            is_rerun = [each.words for each in again.steps] == [step.words]
            if hid_cause and is_rerun and step.is_check and again.outcome.cause.text:
                found[step.action] = Seen(text=step.action, observation_id=cut.observation.id)
    return list(found.values())[:_MOST_OF_EACH]


def _faults(runs: Sequence[Run]) -> list[Fault]:
    """Each without its place, where it is mended by now. A build's errors are left out, since any
    unfinished code has them."""
    found: dict[str, Fault] = {}
    for run in runs:
        cause, step = run.outcome.cause, run.outcome.step
        is_linted = step is not None and (step.purpose == "lint" or step.action == "git commit")
        if is_linted and cause.is_in_code and not cause.tests and cause.text != UNFORMATTED:
            found[cause.fingerprint] = Fault(
                text=_PLACE_IN_A_FILE.sub("", cause.text),
                observation_id=run.observation.id,
                fingerprint=cause.fingerprint,
            )
    return list(found.values())[:_MOST_OF_EACH]


def _reads(observations: Sequence[Observation]) -> dict[str, Seen]:
    edits = (ToolKind.EDIT, ToolKind.WRITE)
    edited = {path for each in observations if each.type in edits for path in each.files}
    found: dict[str, Seen] = {}
    for observation in observations:
        for path, text in files_read(observation):
            is_inside = not is_path(path) and not path.startswith(("..", "~", "$"))
            if is_inside and path not in edited and not (path in found and found[path].text):
                purpose = purpose_of(path, text, is_whole=_reads_to_the_end(observation))
                found[path] = Seen(text=purpose, observation_id=observation.id)
    return dict(list(found.items())[: 2 * _MOST_OF_EACH])


def _reads_to_the_end(observation: Observation) -> bool:
    call = observation.call
    if call is None or call.arguments.get("limit"):
        return False
    return all(step.action in ("cat", "nl") for step in shell.steps(call.command))


def files_read(observation: Observation) -> Iterator[tuple[str, str]]:
    """Each file, with its text if that was read from the top."""
    if observation.type == ToolKind.READ and (call := observation.call):
        from_top = call.arguments.get("offset") in (None, 0, 1) and len(observation.files) == 1
        yield from ((path, call.output if from_top else "") for path in observation.files)
    elif observation.type == ToolKind.COMMAND and (run := run_of(observation)):
        for step in run.steps:
            path = relative_path(step.words[-1].strip("'\""), observation.cwd or "")
            is_file = "." in path[1:] and not set(path) & set("*?{ ") and not step.folder
            if step.action in _READERS and step.only_looks and is_file and len(step.words) > 1:
                from_top = not step.filters and (step.action != "sed" or "'1," in run.call.command)
                yield path, run.call.output if from_top and len(run.steps) == 1 else ""


def _changes_code(step: Step) -> bool:
    if step.is_check or step.only_looks:
        return False
    return step.purpose == "fix" or step.writes_a_file or bool(_CHANGES_CODE.fullmatch(step.action))


def _left_failing(acts: list[Act]) -> list[Failing]:
    """An edit, or a pass of the same kind of check, may have mended what failed before it."""
    failing: dict[str, Failing] = {}
    failed_untouched: set[str] = set()
    purposes: dict[str, str] = {}
    has_edited = False
    for act in acts:
        if act == "edit":
            failing, has_edited = {}, True
        elif isinstance(act, Run):
            if any(map(_changes_code, act.steps)):
                failing = {}
            passed = {step.purpose for step in act.outcome.passed if not is_narrowed(step)}
            scopes = passes_in([act])
            named = [name for step in act.outcome.passed if step.is_check for name in step.targets]
            failing = {
                key: each
                for key, each in failing.items()
                if purposes[key] not in passed
                and each.scope not in scopes
                and not any(name in each.text for name in named)
            }
            step = act.outcome.step
            for key, name in list(failure_keys(act).items())[:_MOST_OF_EACH] if step else ():
                if not has_edited:
                    failed_untouched.add(key)
                purposes[key] = step.purpose if step else ""
                failing[key] = Failing(
                    text=one_line(name, 160),
                    observation_id=act.observation.id,
                    key=key,
                    action=step.action if step else "",
                    scope=_scope(step) if step else "",
                    at=act.observation.timestamp,
                    before_edits=key in failed_untouched,
                )
    return list(failing.values())[-_MOST_OF_EACH:]
