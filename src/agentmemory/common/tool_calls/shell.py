"""Splits a shell command line into steps, and says what each is for. Nothing is ever run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Literal

from agentmemory.common.tool_calls import programs
from agentmemory.common.tool_calls.options import hides_failure, is_lenient, options_of

Purpose = Literal["test", "lint", "build", "fix", "other"]

_LONGEST = 8000
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)""", re.DOTALL)
_TOKEN = re.compile(
    r"(?P<comment>\#[^\n]*)|(?P<redirect>[\d&]?(?:>>?|<)(?:&[\d-]|\s*[^\s;|&()]+))"
    r"|(?P<end>&&|\|\||;|\n|&)|(?P<pipe>\|&?)|(?P<bracket>[()])"
    r"""|(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|\$\((?:[^()]|\([^()]*+\))*+\)|[^\s;|&>"'()])++""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_SUBCOMMAND = re.compile(r":?[a-z][\w:.-]*")
_CLEANS = re.compile(r"clean(?:[A-Z]\w*)?")
_WORD_IN_NAME = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])")
_KEYWORDS = ("if", "elif", "else", "then", "while", "until", "do", "!", "{", "}")
_BLOCK_ENDS = ("fi", "done", "esac")
_BLOCK_STARTS = ("if", "while", "until", "for", "case")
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

    @property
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

    @property
    def packages(self) -> frozenset[str]:
        """The packages of a monorepo that it was pointed at, as by `--filter web`."""
        words = [part.strip("'\"") for word in self.typed for part in word.split("=", 1)]
        pairs = pairwise(words)
        return frozenset(name for flag, name in pairs if programs.PACKAGE_OPTION.fullmatch(flag))

    @property
    def name_ends(self) -> int:
        """How many of the typed words come before its own arguments."""
        place = len(self.prefix)
        for name in (*self.action.split()[1:], *self._mode):
            later = range(place + 1, len(self.typed))
            place = next((n for n in later if program_name(self.typed[n]).endswith(name)), place)
        return place + 1


@dataclass
class _Pipeline:
    stages: list[list[str]] = field(default_factory=lambda: [[]])
    redirects: list[str] = field(default_factory=list)
    in_block: bool = False
    then: str = ""
    # How many subshells begin before it, and end after it.
    opens: int = 0
    closes: int = 0


@lru_cache(maxsize=1024)
def steps(command: str) -> tuple[Step, ...]:
    """The commands on the line that matter: `cd` and `echo` count only if there is no other."""
    found = list(_steps_of(command))
    scene = programs.SETS_THE_SCENE
    return tuple([s for s in found if s.writes_a_file or not scene.fullmatch(s.action)] or found)


def working_steps(command: str) -> list[Step]:
    return [step for step in steps(command) if not step.only_looks]


def main_step(command: str) -> Step | None:
    """What the line is for: its last check, else its last command that does more than look."""
    working = working_steps(command)
    chosen = [step for step in working if step.is_check] or working or steps(command)[:1]
    return chosen[-1] if chosen else None


def tidy(command: str) -> str:
    """The line as a person would quote it."""
    return " && ".join(" ".join(step.words) for step in steps(command)) or command


def line_of(folder: str, setup: Iterable[str], words: Iterable[str]) -> str:
    """A line that runs the words in the folder, after the statements."""
    place = f'"{folder}"' if re.search(r"[\s()&;]", folder.replace("\\ ", "")) else folder
    before = [f"cd {place}"] * bool(folder) + list(setup)
    # PowerShell cannot chain an assignment with `&&`.
    return "".join(f"{s}; " if s[0] == "$" else f"{s} && " for s in before) + " ".join(words)


def _steps_of(command: str, depth: int = 0) -> Iterator[Step]:
    pipelines = _pipelines(command)
    folder, stops_at_failure, pipefail = "", False, False
    setup: tuple[str, ...] = ()
    # After this one, only `&&` joins the steps.
    last_break = max((n for n, each in enumerate(pipelines[:-1]) if each.then != "&&"), default=-1)
    outer: list[tuple[str, tuple[str, ...]]] = []
    pushed: list[str] = []
    for place, pipeline in enumerate(pipelines):
        previous = pipelines[place - 1] if place else _Pipeline()
        for _ in range(min(previous.closes, len(outer))):
            folder, setup = outer.pop()
        outer += [(folder, setup)] * pipeline.opens
        stages = [step for words in pipeline.stages if (step := _step(words))]
        if not stages:
            continue
        # In `cat data | python load.py | tail` the work is done in the middle.
        at = next((n for n, stage in enumerate(stages) if not stage.only_looks), 0)
        step = stages[at]
        if step.action in ("popd", "Pop-Location") or step.words == ("cd", "-"):
            folder = pushed.pop() if pushed else "-"
        elif programs.CHANGES_FOLDER.fullmatch(step.action):
            pushed.append(folder)
            folder = joined(folder, step.words[-1].strip("'\"") if step.words[1:] else "~")
        elif programs.SETS_UP.fullmatch(step.action):
            setup += (" ".join(step.typed),)
        elif step.action == "set":
            turns_on = not any(word[0] == "+" for word in step.words)
            if any(re.fullmatch(r"[-+][a-z]*e[a-z]*", word) for word in step.words):
                stops_at_failure = turns_on
            pipefail = turns_on if "pipefail" in step.words else pipefail
        reaches_end = place > last_break or (stops_at_failure and pipeline.then == ";")
        # After `||` it may not have run at all.
        goes_on = pipeline.in_block or pipeline.then == "&" or previous.then == "||"
        goes_on = goes_on or any(hides_failure(step.words[0], word) for word in step.words)
        step = replace(
            step,
            folder=folder,
            setup=setup,
            writes_a_file=any(map(_is_file_output, pipeline.redirects)),
            outputs=tuple(
                each.lstrip("0123456789&").lstrip("> \t")
                for each in filter(_is_file_output, pipeline.redirects)
            ),
            piped=tuple(replace(stage, folder=folder) for stage in stages if stage is not step),
            is_fed=at > 0 or any(each[0] == "<" for each in pipeline.redirects),
            filters=tuple(stage.action for stage in stages[at + 1 :]),
            shows_errors=not any(re.match(r"[2&]>(?!&)", each) for each in pipeline.redirects),
            exit_shown=reaches_end and not goes_on and (pipefail or at == len(stages) - 1),
        )
        yield from _inner_steps(step, depth) or [step]


def _inner_steps(step: Step, depth: int) -> list[Step]:
    """The steps of the script in `bash -c '...'`."""
    program, *rest = step.words
    is_script = (
        len(rest) == 2 and re.fullmatch(r"-[a-z]*c|-Command", rest[0]) and rest[1][0] in "'\""
    )
    if depth > 2 or not (is_script and programs.SHELL.fullmatch(program)):
        return []
    return [
        replace(
            inner,
            folder=joined(step.folder, inner.folder),
            filters=inner.filters + step.filters,
            exit_shown=inner.exit_shown and step.exit_shown,
        )
        for inner in _steps_of(rest[1][1:-1], depth + 1)
    ]


def _pipelines(command: str) -> list[_Pipeline]:
    text = _HEREDOC.sub(r"\2", command[:_LONGEST]).replace("\\\n", " ")
    found, current, blocks = [], _Pipeline(), 0
    for token in _TOKEN.finditer(text + "\n"):
        word, stage = token[0], current.stages[-1]
        if token["end"]:
            if any(current.stages) and (stage or word != "\n"):
                current.then, current.in_block = word.replace("\n", ";"), blocks > 0
                found.append(current)
                current = _Pipeline()
        elif token["pipe"]:
            current.stages.append([])
        elif token["redirect"]:
            current.redirects.append(word)
        elif word == "(":
            current.opens += 1
        elif word == ")":
            (current if any(current.stages) or not found else found[-1]).closes += 1
        elif not token["comment"]:
            if not stage:
                blocks += (word in _BLOCK_STARTS) - (word in _BLOCK_ENDS)
            if stage or word not in (*_KEYWORDS, *_BLOCK_ENDS):
                stage.append(word)
    return found


def _is_file_output(redirect: str) -> bool:
    return ">" in redirect and not re.search(r"&[\d-]|/dev/null|^2", redirect)


def joined(folder: str, then: str) -> str:
    """Where `cd then` leads from the folder."""
    if not folder or re.match(r"[/~$]|[A-Za-z]:", then):
        return then
    return posixpath.normpath(f"{folder}/{then}")


def _step(typed: list[str]) -> Step | None:
    words = _without_prefixes(typed)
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
    return Step(" ".join(action)[:60], tuple(words), tuple(typed))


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
