"""Reads a shell command line well enough to say what it does. Nothing is ever run."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

_LONGEST = 4000
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)""", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<end>&&|\|\||;|\n)|(?P<pipe>\|)|(?P<redirect>[\d&]?>>?(?:&\d|\s*[^\s;|&]+))"""
    r"""|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;|&>"'])+""",
    re.DOTALL,
)
_ASSIGNMENT = re.compile(r"\w+=")
_SUBCOMMAND = re.compile(r"[a-z][\w:.-]*")

_PREFIX = re.compile(
    r"(?:sudo|time|env|nohup|command|then|do|timeout \S+|npx(?: -y| --yes)?|bunx|uvx"
    r"|python[\d.]* -m|(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|pnpm) exec) "
)
_TAKES_SUBCOMMAND = re.compile(
    r"git|gh|glab|npm|pnpm|yarn|bun|deno|cargo|go|mix|make|just|task|rake|rails|bundle|gem|pip3?"
    r"|uv|poetry|conda|docker(?:-compose)?|podman|kubectl|helm|terraform|dotnet|mvnw?|gradlew?"
    r"|composer|swift|flutter|dart|brew|apt(?:-get)?|systemctl|aws|gcloud|az|bd|ruff|alembic|prisma"
)
_INTERPRETER = re.compile(r"node|tsx|python[\d.]*|ruby|php|perl|elixir|(?:ba|z)?sh")
_SETTING_THE_SCENE = re.compile(r"cd|pushd|popd|set|echo|printf|true|sleep|fi|done|#.*")
_ONLY_LOOKS = re.compile(
    r"ls|dir|cat|head|tail|less|wc|e?grep|rg|ag|find|fd|tree|pwd|which|type|file|stat|du|df|ps|nl"
    r"|jq|diff|sort|awk|sed|date|whoami|test|\[|cd|echo|printf|sleep|true|Get-\w+|Select-String"
    r"|uniq|cut|tr|column|yes|git (?:blame|branch|ls-files|rev-parse|remote|grep)"
    r"|\S+ (?:status|log|logs|diff|show|list|ls|ps|ready|view|info|help|version)"
)
_CHECKS = re.compile(
    r"(?:.* )?(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|nextest"
    r"|playwright|test|check|lint|typecheck|build|compile|credo|dialyzer|clippy|vet|mypy|pyright"
    r"|tsc|eslint|rubocop|make)(?:[:.-]\S+)?"
)


@dataclass(frozen=True)
class Step:
    """One command of a line such as `cd app && npm test | tail`, without pipes or redirects."""

    action: str
    words: tuple[str, ...]
    writes_a_file: bool = False

    @property
    def only_looks(self) -> bool:
        in_place = self.action == "sed" and any(word.startswith("-i") for word in self.words)
        return bool(_ONLY_LOOKS.fullmatch(self.action)) and not (in_place or self.writes_a_file)

    @property
    def is_check(self) -> bool:
        """Tests, linters and builds: they judge the work rather than change it."""
        return self.action != "test" and bool(_CHECKS.fullmatch(self.action))

    @property
    def flags(self) -> frozenset[str]:
        return frozenset(word.partition("=")[0] for word in self.words if word.startswith("-"))

    @property
    def targets(self) -> frozenset[str]:
        """The files or tests that a check was narrowed to."""
        arguments = self.words[len(self.action.split()) :]
        named = (word.strip("'\"") for word in arguments if not word.startswith("-"))
        return frozenset(word for word in named if word.strip("./") and not word.isdigit())


@lru_cache(maxsize=512)
def steps(command: str) -> tuple[Step, ...]:
    """The commands on the line that matter: `cd` and `echo` count only if there is no other."""
    text = _HEREDOC.sub(r"\2", command[:_LONGEST]).replace("\\\n", " ")
    found: list[Step] = []
    pipeline: list[list[str]] = [[]]
    writes = False
    for token in _TOKEN.finditer(text + "\n"):
        if token["end"]:
            stages = [step for words in pipeline if (step := _step(words))]
            # In `cat data | python load.py | tail` the work is done in the middle.
            if working := [step for step in stages if not step.only_looks] or stages:
                found.append(replace(working[0], writes_a_file=writes))
            pipeline, writes = [[]], False
        elif token["pipe"]:
            pipeline.append([])
        elif token["redirect"]:
            writes = writes or not re.search(r"&\d|/dev/null|^2", token[0])
        else:
            pipeline[-1].append(token[0])
    real = [s for s in found if s.writes_a_file or not _SETTING_THE_SCENE.fullmatch(s.action)]
    return tuple(real or found)


def main_step(command: str) -> Step | None:
    """What the line is for: its last command that does more than look."""
    found = steps(command)
    return next((s for s in reversed(found) if not s.only_looks), found[0] if found else None)


def only_looks(command: str) -> bool:
    return all(step.only_looks for step in steps(command))


def tidy(command: str) -> str:
    """The line as a person would quote it."""
    return " && ".join(" ".join(step.words) for step in steps(command)) or command


def _step(words: list[str]) -> Step | None:
    rest = _without_prefixes(words)
    if not rest:
        return None
    program, arguments = rest[0], rest[1:]
    if program == "git" and arguments[:1] in (["-C"], ["-c"]):
        arguments = arguments[2:]
    plain = [word for word in arguments if not word.startswith("-")]
    action = [program]
    if plain and _TAKES_SUBCOMMAND.fullmatch(program) and _SUBCOMMAND.fullmatch(plain[0]):
        action += plain[: 2 if plain[0] in ("run", "compose", "pr", "issue", "pip") else 1]
    elif plain and _INTERPRETER.fullmatch(program) and not {"-c", "-e", "-lc"} & set(arguments):
        action.append(_program_name(plain[0]))
    return Step(" ".join(action)[:60], (program, *arguments))


def _without_prefixes(words: list[str]) -> list[str]:
    while words:
        if _ASSIGNMENT.match(words[0]):
            words = words[1:]
            continue
        words = [_program_name(words[0]), *words[1:]]
        prefix = _PREFIX.match(" ".join(words[:4]))
        if prefix is None:
            break
        words = words[len(prefix[0].split()) :]
    return words


def _program_name(word: str) -> str:
    return re.split(r"[\\/]", word.strip("'\"()"))[-1].removesuffix(".exe") or word
