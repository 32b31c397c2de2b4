"""What a rule can forbid, and whether a tool call does it."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from agentmemory.common.paths import is_path, relative_path
from agentmemory.common.tool_calls import programs, shell
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.common.tool_calls.files import Access, files_used, located
from agentmemory.common.tool_calls.options import options_of
from agentmemory.common.tool_calls.step import Step, program_name, takes_a_value

_DOES_NOTHING = frozenset({"--help", "--version", "--dry-run"})
_ALSO_SWITCHES = re.compile(
    r"(?:git stash branch|git branch (?:-[mM]|--move)|gh pr checkout|glab mr checkout)(?: |$)"
)
# Other spellings of one thing, by the action that knows them.
_SAME_AS = {
    "npm i": {"i": "install"},
    "pnpm i": {"i": "install"},
    "git push": {"-f": "--force", "-n": "--dry-run"},
    "git commit": {"-n": "--no-verify"},
    "git add": {"-A": "--all"},
    "docker compose down": {"-v": "--volumes"},
    "rm": {"-R": "-r", "--recursive": "-r", "--force": "-f"},
}
# A project's own script that fetches and starts the tool.
_STARTS = {"mvnw": "mvn", "gradlew": "gradle"}


@dataclass(frozen=True)
class Place:
    """Where a call is made."""

    cwd: str
    # The folders from which the project's paths are counted: its checkouts, innermost first.
    tops: tuple[str, ...]
    branch: str | None = None

    def inside(self, path: str) -> str | None:
        """The path as the project knows it, or None for one outside the project."""
        names = (relative_path(f"{path}/", top) for top in self.tops)
        return next((name.rstrip("/") for name in names if name != f"{path}/"), None)


class Intent:
    """What a call is about to do, worked out once for all the rules."""

    def __init__(self, call: ToolCall, place: Place) -> None:
        self.place = place
        self.files = files_used(call, place.cwd)
        # Each with the branch that it runs on, if known, and whether it runs outside the project.
        self.commands: list[tuple[Step, str | None, bool]] = []
        branch = place.branch
        for step in (s for each in shell.steps(call.command) for s in (each, *each.piped)):
            folder = located(step.folder or ".", place.cwd)
            is_elsewhere = folder is not None and place.inside(folder) is None
            may_be_another = "-C" in step.words or folder not in (
                located(".", place.cwd),
                *place.tops[:1],
            )
            if may_be_another or _switches_branch(step):
                branch = None
            self.commands.append((step, branch, is_elsewhere))


@dataclass(frozen=True)
class CommandBan:
    words: tuple[str, ...]
    # Only without a wrapper such as `uv run`.
    bare: bool = False
    # Only a push or a commit to this branch.
    branch: str | None = None
    # What the same text says to run in its place, which may well contain the forbidden words.
    instead: tuple[tuple[str, ...], ...] = ()

    def __str__(self) -> str:
        command = f"`{' '.join(self.words)}`"
        return f"{command} to {self.branch}" if self.branch else command

    def broken_by(self, intent: Intent, *, everywhere: bool) -> list[str]:
        """The commands on the call's line that do what is forbidden."""
        return [
            " ".join(step.typed)
            for step, branch, is_elsewhere in intent.commands
            if (everywhere or not is_elsewhere) and self._matches(step, branch)
        ]

    def _matches(self, step: Step, branch: str | None) -> bool:
        flags = _spelled_out(tuple(step.flags), step.action)
        if not _runs(step, self.words, self.bare) or not _DOES_NOTHING.isdisjoint(flags):
            return False
        if step.only_looks and self._asks_about_it(step):
            return False
        if self.branch:
            return self.branch in _branches_written(step, branch)
        return not any(self._is_allowed_as(other, step) for other in self.instead)

    def _asks_about_it(self, step: Step) -> bool:
        """As `make -n clean` and `git stash list` do."""
        is_dry = not step.flags.isdisjoint(options_of(step.words[0]).dry)
        return is_dry or len(step.action.split()) > len(self.words) > 1

    def _is_allowed_as(self, recommended: tuple[str, ...], step: Step) -> bool:
        """Whether the step is a longer form that the text recommends, or has its wrapper, or is
        the copy of the program that it names."""
        named, typed = _parts(recommended[0]), _parts(step.typed[len(step.prefix)])
        is_another_copy = named != _parts(self.words[0]) and typed[-len(named) :] == named
        if is_another_copy and recommended[1:] == self.words[1:]:
            return not self.words[0].startswith("-")
        if set(recommended) > set(self.words):
            return _runs(step, recommended)
        is_a_flag = self.words[0].startswith("-")
        return not is_a_flag and set(recommended) <= set(step.prefix) - set(self.words)


@dataclass(frozen=True)
class PathBan:
    # Read as in `.gitignore`: a name alone matches at any depth, and a folder covers its files.
    pattern: str
    accesses: tuple[Access, ...]

    def __str__(self) -> str:
        verbs = ("changing" if access == "change" else "deleting" for access in self.accesses)
        return f"{' or '.join(verbs)} `{self.pattern}`"

    def broken_by(self, intent: Intent, *, everywhere: bool) -> list[str]:
        """The forbidden paths that the call changes or deletes."""
        paths = (use.path for use in intent.files if use.access in self.accesses)
        return [path for path in paths if self._covers(path, intent.place, everywhere)]

    def _covers(self, path: str, place: Place, everywhere: bool) -> bool:
        pattern = re.sub(r"(?:/\*+)+$", "", self.pattern.replace("\\", "/")).rstrip("/")
        if pattern.startswith("~") or is_path(pattern):
            whole = located(pattern, place.cwd)
            if whole and _starts_with(path.split("/"), whole.split("/")):
                return True
        name = place.inside(path) or (path if everywhere else None)
        if name is None:
            return False
        parts, wanted = name.split("/"), pattern.removeprefix("./").lstrip("/").split("/")
        return _starts_with(parts, wanted if "/" in pattern else ["**", *wanted])


Ban = CommandBan | PathBan


def _switches_branch(step: Step) -> bool:
    is_plain = step.action in ("git checkout", "git switch")
    return is_plain or bool(_ALSO_SWITCHES.match(" ".join(step.words)))


def _starts_with(parts: list[str], pattern: list[str]) -> bool:
    ends = {0}
    for wanted in pattern:
        if wanted == "**":
            ends = set(range(min(ends, default=len(parts) + 1), len(parts) + 1))
        else:
            # Brackets are a folder's name more often than a class of characters.
            glob = wanted.replace("[", "[[]")
            ends = {at + 1 for at in ends if at < len(parts) and fnmatchcase(parts[at], glob)}
    return bool(ends)


def _runs(step: Step, words: tuple[str, ...], bare: bool = False) -> bool:
    """Whether the step is the command in `words`, perhaps with more arguments."""
    typed = [*step.prefix, *step.words]
    wrappers = [word for word in step.prefix if "=" not in word]
    if wrappers and not programs.WRAPPER.match(" ".join([*wrappers, ""])):
        return False  # Such as `ssh host npm install`, or words for a program to print.
    if words[0].startswith("-") or "=" in words[0]:
        switched_on = (word.removesuffix("=true") for word in typed)
        is_given = set(words) <= {*typed, *switched_on, *_spelled_out(step.words[1:], step.action)}
        return is_given and not step.only_looks
    starts = [len(step.prefix)] if not (bare and wrappers) else []
    starts += [at for at, word in enumerate(step.prefix) if not word.startswith("-")]
    return any(
        _is_program_of(words, step.typed[at]) and _has_arguments(step, typed[at + 1 :], words[1:])
        for at in starts
    )


def _is_program_of(words: tuple[str, ...], typed: str) -> bool:
    """`bin/setup` may be run as `./setup`, but `scripts/setup` is another program."""
    wanted, given = _parts(words[0]), _parts(typed)
    if words[1:] and not is_path(words[0]):  # The rule is about the task, however it is started.
        return _STARTS.get(wanted[-1], wanted[-1]) == _STARTS.get(given[-1], given[-1])
    shared = len(wanted) if is_path(words[0]) else min(len(wanted), len(given))
    return wanted[-shared:] == given[-shared:]


def _has_arguments(step: Step, arguments: list[str], wanted: tuple[str, ...]) -> bool:
    given, needed = _spelled_out(arguments, step.action), _spelled_out(wanted, step.action)
    values = {at + 1 for at, word in enumerate(given) if takes_a_value(step.words[0], word)}
    plain = [w.strip("'\"") for at, w in enumerate(given) if w[0] != "-" and at not in values]
    has_subcommand = needed and needed[0][0] != "-" and step.action != step.words[0]
    if programs.RUNS_TASKS.fullmatch(step.words[0]) and arguments == list(step.words[1:]):
        # Any of its tasks may be the one. Gradle names a subproject's `:app:clean`.
        tasks = [*step.tasks, *(re.sub(r"^:(?:.*:)?", "", task) for task in step.tasks)]
        given += tasks
        names_a_task = needed and not re.match("-|.*=", needed[0])
        if names_a_task and _plain(needed[0]) not in map(_plain, tasks):
            return False
    elif has_subcommand and [_plain(word) for word in plain[:1]] != [_plain(needed[0])]:
        return False
    # A flag in quotes is some option's text.
    present = {word if word.strip("'\"").startswith("-") else _plain(word) for word in given}
    present |= {word.partition("=")[0] for word in given if word.startswith("--")}
    present |= {word.removesuffix("=true") for word in given}
    return present >= set(map(_plain, needed))


def _spelled_out(words: list[str] | tuple[str, ...], action: str) -> list[str]:
    """With `-rf` as `-r -f`, and each word in its usual spelling."""
    apart = [
        each
        for word in words
        for each in (
            [f"-{c}" for c in word[1:]] if re.fullmatch(r"-[A-Za-z]{2,4}", word) else [word]
        )
    ]
    return [_SAME_AS.get(action, {}).get(word, word) for word in apart]


def _plain(word: str) -> str:
    name = word.strip("'\"")
    return name.removeprefix("./").rstrip("/") or name.rstrip("/") or name


def _parts(program: str) -> list[str]:
    """Its folders and its name."""
    folders = re.split(r"[\\/]", program.strip("'\""))[:-1]
    return [*(each for each in folders if each not in (".", "..")), program_name(program)]


def _branches_written(step: Step, current: str | None) -> list[str | None]:
    if step.action != "git push":
        return [current]
    arguments = step.words[step.words.index("push") + 1 :]
    refspecs = [word.strip("'\"") for word in arguments if not word.startswith("-")][1:]
    names = (each.rpartition(":")[2].lstrip("+").removeprefix("refs/heads/") for each in refspecs)
    implied = [] if "--tags" in arguments else [current]
    return [current if name == "HEAD" else name for name in names] or implied
