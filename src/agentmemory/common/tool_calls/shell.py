"""Splits a shell command line into steps. Nothing is ever run."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from agentmemory.common.tool_calls import programs
from agentmemory.common.tool_calls.options import hides_failure
from agentmemory.common.tool_calls.step import Step, read_step

_LONGEST = 8000
_HEREDOC = re.compile(r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)""", re.DOTALL)
_TOKEN = re.compile(
    r"(?P<comment>\#[^\n]*)|(?P<redirect>[\d&]?(?:>>?|<)(?:&[\d-]|\s*[^\s;|&()]+))"
    r"|(?P<end>&&|\|\||;|\n|&)|(?P<pipe>\|&?)|(?P<bracket>[()])"
    r"""|(?:"(?:\\.|[^"\\])*+"|'[^']*+'|\\.|\$\((?:[^()]|\([^()]*+\))*+\)|[^\s;|&>"'()])++""",
    re.DOTALL,
)
_KEYWORDS = ("if", "elif", "else", "then", "while", "until", "do", "!", "{", "}")
_BLOCK_ENDS = ("fi", "done", "esac")
_BLOCK_STARTS = ("if", "while", "until", "for", "case")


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
        stages = [step for words in pipeline.stages if (step := read_step(tuple(words)))]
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
