"""One command of a shell line: its name, its arguments, and what it is for."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

from agentmemory.common.tool_calls import programs
from agentmemory.common.tool_calls.options import is_lenient, options_of

Purpose = Literal["test", "lint", "build", "fix", "other"]

_ASSIGNMENT = re.compile(r"\w+=")
_SUBCOMMAND = re.compile(r":?[a-z][\w:.-]*")
_CLEANS = re.compile(r"clean(?:[A-Z]\w*)?")
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
CHECK_FLAGS = frozenset(
    {"--check", "--check-formatted", "--verify-no-changes", "--dry-run", "--diff", "-l", "-d"}
)
_FIX_FLAGS = frozenset({"--fix", "--write", "--apply", "--autocorrect"})


@dataclass(frozen=True)
class Step:
    """One command of a line such as `cd app && npm test | tail`, without pipes or redirects."""

    action: str
    """Its name without arguments: `npm test`, `git push`, `pytest`."""
    words: tuple[str, ...]
    """The program's bare name, then its arguments as they were typed."""
    typed: tuple[str, ...] = ()
    """Every word as it was typed, variables and wrappers such as `uv run` included."""
    folder: str = ""
    """Where a `cd` earlier on the line went."""
    setup: tuple[str, ...] = ()
    """The `export` and `source` statements earlier on the line."""
    writes_a_file: bool = False
    filters: tuple[str, ...] = ()
    """The programs that its output is piped through."""
    shows_errors: bool = True
    """Whether what it writes to stderr is part of the call's output."""
    exit_shown: bool = True
    """Whether the line cannot exit with 0 when this step fails."""
    outputs: tuple[str, ...] = ()
    """The files that the pipeline's redirects write."""
    piped: tuple["Step", ...] = ()
    """The other commands of its pipeline."""
    is_fed: bool = False
    """Whether a pipe or a redirect gives it input."""

    @property
    def prefix(self) -> tuple[str, ...]:
        """The variables and wrappers before the program."""
        return self.typed[: len(self.typed) - len(self.words)]

    @cached_property
    def only_looks(self) -> bool:
        if self.writes_a_file or programs.LOOKER_THAT_WRITES.match(" ".join(self.words)):
            return False
        asks = self.words[-1] in ("--help", "--version")
        asks = asks or not self.flags.isdisjoint(options_of(self.words[0]).dry)
        return asks or bool(programs.ONLY_LOOKS.fullmatch(self.action))

    @cached_property
    def purpose(self) -> Purpose:
        return "other" if self.only_looks else _purpose(self)

    @property
    def is_check(self) -> bool:
        """Tests, linters and builds: they judge the work rather than change it."""
        return self.purpose in ("test", "lint", "build")

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset(word.partition("=")[0] for word in self.words if word.startswith("-"))

    @property
    def tasks(self) -> list[str]:
        """What a build tool such as `make` is asked to run."""
        program, *arguments = self.words
        return (
            _plain_arguments(program, arguments) if programs.RUNS_TASKS.fullmatch(program) else []
        )

    @property
    def settings(self) -> list[str]:
        """Its own options that say how to run, with their values, as in `--test-dir build`."""
        known = options_of(self.words[0]).settings
        pairs = pairwise(self.typed[self.name_ends :])
        return [word for pair in pairs if pair[0] in known and pair[1][0] != "-" for word in pair]

    @cached_property
    def targets(self) -> frozenset[str]:
        """The files or tests that a check was narrowed to, and options that left some out."""
        program = self.words[0]
        known = options_of(program)
        names = {*self.action.split(), *self.tasks, *self._mode}
        named = []
        for before, word in pairwise(self.words):
            option, _, value = word.partition("=")
            if word[0] != "-":
                is_target = before in known.selectors or word not in names
                named += [word] * (is_target and before not in known.settings)
            elif option in known.selectors:
                named.append(value)
            elif is_lenient(program, word):
                named.append(word)
        bare = (word.strip("'\"") for word in named)
        return frozenset(word for word in bare if word.strip("./") and not word.isdigit())

    @property
    def _mode(self) -> list[str]:
        name = self.action.split()[-1:]
        pairs = (pair for pair in pairwise(self.words) if [pair[0]] == name)
        return [pair[1] for pair in pairs if programs.MODE.fullmatch(" ".join(pair))][:1]

    @cached_property
    def packages(self) -> frozenset[str]:
        """The packages of a monorepo that it was pointed at, as by `--filter web`."""
        words = [part.strip("'\"") for word in self.typed for part in word.split("=", 1)]
        pairs = pairwise(words)
        return frozenset(name for flag, name in pairs if programs.PACKAGE_OPTION.fullmatch(flag))

    @cached_property
    def name_ends(self) -> int:
        """How many of the typed words come before its own arguments."""
        place = len(self.prefix)
        for name in (*self.action.split()[1:], *self._mode):
            later = range(place + 1, len(self.typed))
            place = next((n for n in later if program_name(self.typed[n]).endswith(name)), place)
        return place + 1


# Whole lines seldom repeat, but their parts do: `cd app`, `git status`, `tail -20`.
@lru_cache(maxsize=512)
def read_step(typed: tuple[str, ...]) -> Step | None:
    words = _without_prefixes(list(typed))
    if not words or words[0] in ("for", "case"):
        return None
    program, arguments = words[0], words[1:]
    action = [program]
    plain = _plain_arguments(program, arguments)
    if programs.RUNS_TASKS.fullmatch(program):
        tasks = [word for word in plain if _SUBCOMMAND.fullmatch(word)]
        action += [task for task in tasks if not _CLEANS.fullmatch(task)] or tasks
    elif plain and programs.TAKES_SUBCOMMAND.fullmatch(program) and _SUBCOMMAND.fullmatch(plain[0]):
        named = plain[: 2 if plain[0] in programs.TAKES_ANOTHER else 1]
        action += [word for word in named if _SUBCOMMAND.fullmatch(word)]
    elif programs.INTERPRETER.fullmatch(program) and not {"-c", "-e", "-lc"} & set(arguments):
        action += [program_name(plain[0])] if plain else ["--test"] * ("--test" in arguments)
        action += ["test"] * (plain[1:2] == ["test"])  # As in `python manage.py test`.
    return Step(" ".join(action)[:60], tuple(words), typed)


def _plain_arguments(program: str, arguments: list[str]) -> list[str]:
    """Without the options, and whatever else comes before the task's name."""
    values = {n + 1 for n, word in enumerate(arguments) if takes_a_value(program, word)}
    if program == "npm":  # To pnpm, `-w` takes no value.
        values |= {n + 1 for n, word in enumerate(arguments) if word == "-w"}
    plain = [word for n, word in enumerate(arguments) if word[0] not in "-+" and n not in values]
    if program == "yarn" and plain[:1] == ["workspace"]:
        return plain[2:]
    if programs.RUNS_TASKS.fullmatch(program):
        # The number after `make -j` may be left out, so a task may stand there.
        jobs = {n + 1 for n, word in enumerate(arguments) if word in ("-j", "--jobs")}
        named = (word for n, word in enumerate(arguments) if n not in values - jobs)
        return [word for word in named if not re.match(r"""[-+]|["']?\$|\d+$|.*=""", word)]
    return plain


def takes_a_value(program: str, option: str) -> bool:
    known = options_of(program)
    is_known = option in (*known.settings, *known.selectors)
    return is_known or bool(programs.LEADING_OPTION.fullmatch(option))


def words_in(name: str) -> list[str]:
    """`db:migrate`, `publish-docs` and `spotlessCheck` as their words, in lower case."""
    return [word.lower() for word in _WORD_IN_NAME.findall(name)]


def _without_prefixes(words: list[str]) -> list[str]:
    while words:
        if _ASSIGNMENT.match(words[0]):
            words = words[1:]
            continue
        words = [program_name(words[0]), *words[1:]]
        wrapper = programs.WRAPPER.match(" ".join(word.replace(" ", "_") for word in words[:12]))
        length = len(wrapper[0].split()) if wrapper else _unknown_wrapper(words)
        if not length:
            break
        words = words[length:]
    return words


def _unknown_wrapper(words: list[str]) -> int:
    """How many words a program that we do not know puts before one that we do, as in
    `sandbox run npm test`."""
    known = (programs.TAKES_SUBCOMMAND, programs.ONLY_LOOKS, programs.INTERPRETER)
    if _is_checker(words[0]) or any(p.fullmatch(words[0]) for p in (*known, programs.FILE_UTILITY)):
        return 0
    for place, word in enumerate(words[1:4], start=1):
        followed = _SUBCOMMAND.fullmatch("".join(words[place + 1 : place + 2]))
        if (followed and programs.TAKES_SUBCOMMAND.fullmatch(word)) or _is_checker(word):
            return place
        if not re.fullmatch(r"--|[a-z]+", word) or word in ("install", "add", "remove"):
            break
    return 0


def _is_checker(program: str) -> bool:
    kinds = (programs.TESTER, programs.LINTER, programs.BUILDER, programs.FORMATTER)
    return any(kind.fullmatch(program) for kind in kinds)


def _purpose(step: Step) -> Purpose:
    names = step.action.split()
    is_a_chore = names[1:2] in (["install"], ["add"]) or step.action in ("npm ci", "bun ci")
    words = set(re.split(r"[^a-z0-9]+", step.action.lower()))
    if names[0] in ("mvn", "mvnw") and {"package", "install"} & set(names):
        return "build"  # Maven's usual check, which compiles and tests on its way.
    if step.tasks or names[0] == "rails":
        words.update(words_in(step.action))
        is_a_chore = not words.isdisjoint(programs.CHORE_WORDS)
    elif names[0] == "cmake":
        is_a_chore = not {"--install", "install", "-E", "-P"}.isdisjoint(step.words)
    if names[0] in ("git", "gh", "glab") or is_a_chore:
        return "other"
    only_checks = "check" in words or not CHECK_FLAGS.isdisjoint(step.flags)
    if words & programs.FIX_WORDS or any(map(programs.FORMATTER.fullmatch, names)):
        if only_checks and step.flags.isdisjoint({"-w", "--write"}):
            return "lint"
        # A script such as `fix_orders.py` mends one thing once, and is no formatter.
        is_one_off = re.search(r"(?:^| |[_-])fix(?:[_-](?!lint|format|style)\w+)*\.\w+$", names[-1])
        return "other" if is_one_off and "lint" not in words else "fix"
    if words & programs.TEST_WORDS or any(map(programs.TESTER.fullmatch, names)):
        return "test"
    if words & programs.LINT_WORDS or any(map(programs.LINTER.fullmatch, names)):
        return "fix" if step.flags & {*_FIX_FLAGS, *options_of(names[0]).fixing} else "lint"
    is_build = words & programs.BUILD_WORDS or programs.BUILDER.fullmatch(step.action)
    return "build" if is_build else "other"


def program_name(word: str) -> str:
    name = re.split(r"[\\/]", word.strip("'\""))[-1]
    return re.sub(r"\.(?:exe|cmd|bat)$", "", name) or word
