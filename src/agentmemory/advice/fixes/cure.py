"""A cure as a rule: commands to run first, or a change to the way that a command is run.

It is read off a failed step and its retry, and fitted to whichever command fails that way next.
"""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Self

from pydantic import Field

from agentmemory.advice.fixes import safety
from agentmemory.advice.one_machine import needs_one_machine
from agentmemory.advice.runs import FOLDER_KEYS, Run
from agentmemory.capture.outcomes.causes import variable_parts
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.step import Step
from agentmemory.core.budget import as_code
from agentmemory.store.record import Model

_LONGEST = 300
# Stands for the branch or path that the error names in that place.
_SLOT = re.compile(r"‹(\d+)›")
# Only a plain name is carried from an error message into a suggested command.
_PLAIN_NAME = re.compile(r"(?=.*[A-Za-z])[\w.][\w./-]*")
_ONLY_TALKS = re.compile(r"-v+|-q|--(?:verbose|quiet|silent|no-pager|colou?r.*|debug|no-colou?r)")
_SHELL_SIGNS = re.compile(r"[][*?()^#{}]")
_SPECIFIC = re.compile(r"""["'\s]|/|\.\w{1,5}$""")
_VARIABLE = re.compile(r"\w+=")
# An agent adds these to see more. If the run then passes, it would have passed anyway.
_ONLY_WATCHES = re.compile(
    r"time|nice|g?timeout|\d+[sm]?"
    r"|(?:export )?\w*(?:DEBUG|VERBOSE|TRACE|_LOG|LOG_?LEVEL|COLOR|UNBUFFERED)=.*"
)
_NO_TIMEOUT = re.compile(r"timeout: (?:command )?not found|not found: timeout")
_DURATION = re.compile(r"\d+[sm]?")


class Cure(Model):
    # Commands to run before trying again.
    first: list[str] = Field(default_factory=list)
    # The rest change the command itself. Statements such as `export CI=1` go before it.
    setup: list[str] = Field(default_factory=list)
    folder: str | None = None
    drop: list[str] = Field(default_factory=list)
    prefix: list[str] = Field(default_factory=list)
    swap: tuple[str, str] | None = None
    flags: list[str] = Field(default_factory=list)
    quote: bool = False
    # Arguments of the agent's shell tool, beside the command.
    options: dict[str, str] = Field(default_factory=dict)

    @property
    def key(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def is_fixer(self) -> bool:
        """Whether it only runs a formatter, or a linter's own fixes."""
        steps = [step for command in self.first for step in shell.steps(command)]
        return bool(steps) and all(step.purpose == "fix" for step in steps)

    @property
    def is_personal(self) -> bool:
        """Whether it works only on the machine where it was found."""
        words = (*self.prefix, *self.drop, *(self.swap or ()), *self.flags, *self.options.values())
        return needs_one_machine(" ".join([*self.first, *self.setup, *words, self.folder or ""]))

    def with_slots(self, error: str) -> Self:
        """With the branch or path that the error names replaced by its place in the error."""
        slots = {
            p: f"‹{n}›" for n, p in enumerate(variable_parts(error)) if _PLAIN_NAME.fullmatch(p)
        }
        first = [" ".join(slots.get(w, w) for w in command.split(" ")) for command in self.first]
        flags = [slots.get(word, word) for word in self.flags]
        return self.model_copy(update={"first": first, "flags": flags})

    def filled(self, error: str | None) -> Self | None:
        """With the names from this error, or `<name>` for no error. None if it names none."""
        parts = variable_parts(error or "")
        names = {str(n): part for n, part in enumerate(parts) if _PLAIN_NAME.fullmatch(part)}
        texts = (*self.first, *self.flags)
        if error is not None and not set(_SLOT.findall(" ".join(texts))) <= names.keys():
            return None
        filled = [_SLOT.sub(lambda slot: names.get(slot[1], "<name>"), text) for text in texts]
        count = len(self.first)
        return self.model_copy(update={"first": filled[:count], "flags": filled[count:]})

    def applied(self, run: Run, step: Step) -> str | None:
        """The step's line with this change, or None if it is there already or does not fit."""
        typed = list(step.typed)
        added = [*self.flags[:1], *self.setup]
        given = run.call.arguments
        if (
            any(word in (*typed, *step.setup) for word in added)
            or (self.prefix and set(self.prefix) <= set(step.prefix))
            or not {*self.drop, *(self.swap or ())[:1]} <= set(typed)
            or (self.folder and (self.folder == run.folder_of(step) or _moves_paths(self, step)))
            or (self.options and all(given.get(plain(k)) == v for k, v in self.options.items()))
        ):
            return None
        before, own = list(step.prefix), typed[len(step.prefix) : step.name_ends]
        arguments = typed[step.name_ends :]
        for word in self.drop:
            if word not in (*before, *own, *arguments):
                return None
            holder = next(each for each in (before, own, arguments) if word in each)
            at = holder.index(word)
            is_timed = word.endswith("timeout") and _DURATION.fullmatch(
                "".join(holder[at + 1 :][:1])
            )
            del holder[at : at + 1 + bool(is_timed)]
        variables = list(takewhile(_VARIABLE.match, self.prefix))
        wrapper = self.prefix[len(variables) :]
        if wrapper and "run" in wrapper and "run" in before:
            return None  # It runs in another tool's environment already.
        # `uv run` goes inside `timeout 60`, but around `python -m`.
        outer = list(takewhile(lambda w: _VARIABLE.match(w) or _ONLY_WATCHES.fullmatch(w), before))
        inner = [] if wrapper[-1:] == before[-1:] else before[len(outer) :]
        typed = [*variables, *outer, *wrapper, *inner, *own, *self.flags, *arguments]
        if self.swap:
            if self.swap[0] not in typed:
                return None
            typed[typed.index(self.swap[0])] = self.swap[1]
        if self.quote:
            if (in_quotes := list(map(_quoted, typed))) == typed:
                return None
            typed = in_quotes
        # From a subfolder, only the whole path leads there.
        top = run.top_of(step)
        is_at_top = not (run.folder_of(step) or step.folder) and self.folder != "."
        folder = self.folder and shell.joined("" if is_at_top else top, self.folder)
        folder = folder or step.folder
        return shell.line_of(folder, [*step.setup, *self.setup], typed)

    def in_words(self) -> str:
        """Such as "run it without `sandbox`", or "run `npm ci` first"."""
        if self.first:
            return f"run {', then '.join(as_code(each, _LONGEST) for each in self.first)} first"
        old, new = self.swap or ("", "")
        where = "the project's top folder" if self.folder == "." else _code([self.folder or ""])
        options = [f"{name}={value}" for name, value in self.options.items()]
        phrases = (
            (self.folder, f"from {where}"),
            (self.setup, f"after {_code([' && '.join(self.setup)])}"),
            (self.drop and not self.prefix, f"without {_code(self.drop)}"),
            (self.prefix and not self.drop, f"with {_code(self.prefix)} before it"),
            (
                self.prefix and self.drop,
                f"with {_code(self.prefix)} in place of {_code(self.drop)}",
            ),
            (self.swap, f"with {_code([new])} in place of {_code([old])}"),
            (self.flags, f"with {_code(self.flags)}"),
            (self.quote, "with quotes around the argument that has brackets or wildcards"),
            (options, f"with the tool's argument {_code(options)}"),
        )
        return "run it " + " and ".join(text for used, text in phrases if used)


def change_between(failed: Run, old: Step, retry: Run, new: Step) -> Cure | None:
    """How the retry was run differently, which may be not at all. None if it is another command."""
    manner = change_in_manner(failed, old, retry, new)
    if manner is None:
        return None
    cure = manner.model_copy()
    before, after = (
        [word for word in step.typed[len(step.prefix) :] if not _ONLY_TALKS.fullmatch(word)]
        for step in (old, new)
    )
    if not (before and after and _explain_words(cure, before, after, failed, old)):
        return None
    if cure != manner and (manner.prefix or manner.drop or manner.swap):
        return None  # With another wrapper and other arguments too, either may have helped.
    return cure.with_slots(failed.outcome.cause.text)


def change_in_manner(failed: Run, old: Step, retry: Run, new: Step) -> Cure | None:
    """What differs apart from the program and its arguments. None if it ran on other code."""
    if new.packages not in (old.packages, set()) and (old.packages or failed.found_faults):
        return None
    error = failed.outcome.cause.text
    was, now = ([w for w in s.prefix if not _ONLY_WATCHES.fullmatch(w)] for s in (old, new))
    cure = Cure(
        setup=[s for s in new.setup if s not in old.setup and not _ONLY_WATCHES.fullmatch(s)],
        prefix=[word for word in now if word not in was],
        drop=[word for word in was if word not in now],
        options=_new_options(failed, retry),
    )
    if was[1:] == now[1:] == ["-m"] and was != now:
        # Another interpreter suits a script as well as a module.
        cure.prefix, cure.drop, cure.swap = [], [], (was[0], now[0])
    elif cure.prefix and not all(map(_VARIABLE.match, cure.prefix)):
        # One more word may be part of a wrapper, as in `uv run --extra dev`, so all of it is told.
        cure.prefix, cure.drop = _untimed(new.prefix), _untimed(old.prefix)
    if "timeout" in old.prefix and "timeout" not in new.prefix and _NO_TIMEOUT.search(error):
        cure.drop.insert(0, "timeout")
    source, folder = failed.folder_of(old), retry.folder_of(new)
    if folder not in ("", source) and (new.folder or source or folder != "."):
        # In a monorepo, the same check passes in one package while it fails in another.
        is_sibling = source not in ("", ".", None) and folder != "." and "cd:" not in error
        if folder is None or is_sibling or (failed.found_faults and (source or folder != ".")):
            return None
        # `cd` to where the shell already was changes nothing, so it takes an error to show a need.
        cure.folder = folder if folder != "." or failed.never_started else None
    return cure


def is_offerable(cure: Cure, step: Step) -> bool:
    added = [*cure.prefix, *cure.flags, *(cure.swap or ())[1:], *" ".join(cure.setup).split()]
    # A flag's value that names a file or holds a message belongs to that one call.
    is_general = not any(_SPECIFIC.search(word) for word in cure.flags)
    is_general = is_general and not _moves_paths(cure, step)
    is_short = len(cure.key) < 2 * _LONGEST and len(cure.flags) <= 4
    is_safe = safety.is_safe_change(added, step)
    is_safe = is_safe and safety.are_safe_flags(cure.flags, cure.drop, step)
    return cure != Cure() and is_general and is_short and is_safe


def plain(name: str) -> str:
    return name.replace("_", "").lower()


def _untimed(prefix: tuple[str, ...]) -> list[str]:
    at = prefix.index("timeout") if "timeout" in prefix else len(prefix)
    return [*prefix[:at], *prefix[at + 2 :]]


def _moves_paths(cure: Cure, step: Step) -> bool:
    """Whether the step names paths, which would mean something else from the cure's subfolder."""
    return cure.folder not in (None, ".") and any("/" in target for target in step.targets)


def _explain_words(cure: Cure, before: list[str], after: list[str], failed: Run, old: Step) -> bool:
    """Add to the cure what turns one list of words into the other. False if no rule does."""
    if before == after:
        return True
    if [word.strip("'\"") for word in after] == [word.strip("'\"") for word in before]:
        cure.quote = any(_quoted(word) != word and word not in after for word in before)
        return True
    error = failed.outcome.cause.text
    for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        gone, came = before[a:b], after[c:d]
        if kind == "equal":
            continue
        if not failed.never_started:
            return False  # Other words on a run that found faults only pick or hide them.
        is_blamed = bool(gone) and re.search(rf"(?<![\w-]){re.escape(gone[0])}(?![\w-])", error)
        if len(gone) == len(came) == 1 and not cure.swap and not came[0].startswith("-"):
            is_program = a == 0 and (is_blamed or came[0].endswith(gone[0]) or gone[0] in came[0])
            is_remote = a > 0 and "://" in came[0] and not _SPECIFIC.search(gone[0])
            if not (is_program or is_remote):
                return False
            cure.swap = (gone[0], came[0])
        elif (not gone or (is_blamed and gone[0][0] == "-")) and (not came or came[0][0] == "-"):
            cure.drop, cure.flags = cure.drop + gone, cure.flags + came
        else:
            return False
    return not old.only_looks or not cure.flags or bool(cure.drop)


def _new_options(failed: Run, retry: Run) -> dict[str, str]:
    """One-word settings of the tool that only the retry has, such as a request for approval."""
    given = retry.observation.tool_input
    return {
        name: value
        for name, value in (given.items() if isinstance(given, dict) else ())
        if isinstance(value, str)
        and re.fullmatch(r"[a-z]+(?:[_-][a-z]+)+", value)
        and plain(name)
        not in (*failed.call.arguments, *FOLDER_KEYS, "command", "cmd", "description")
        and "danger" not in f"{name}{value}".lower()
    }


def _quoted(word: str) -> str:
    is_bare = _SHELL_SIGNS.search(word) and not re.search(r"""["'$\\]""", word)
    return f"'{word}'" if is_bare else word


def _code(words: list[str]) -> str:
    return as_code(" ".join(words), _LONGEST)
