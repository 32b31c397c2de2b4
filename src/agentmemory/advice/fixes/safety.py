"""What may never be offered as a cure, however often it worked.

A command to run first must be of a kind listed here. A change to the agent's own command may be
anything but what skips a check, rewrites history, destroys work or gains privileges.
"""

import re
from collections.abc import Iterable

from agentmemory.common.paths import is_path, relative_path
from agentmemory.common.tool_calls import programs
from agentmemory.common.tool_calls.options import is_lenient, options_of
from agentmemory.common.tool_calls.step import Step, words_in

_UNSAFE_WORD = re.compile(
    r"(?i)sudo|doas|su|HUSKY=.*|LEFTHOOK=.*|.*hooksPath.*|.*(?:TLS|SSL)\w*(?:REJECT|VERIFY).*"
    r"|(?:--?|\w*_|)(?:[a-z-]*-)?(?:force|skip|ignore|exclude|deselect|hard|insecure|disable|allow"
    r"|bypass|unsafe|dangerous|admin|override|overwrite|delete|prune|amend|rebase|break|accept"
    r"|update|global|system|pass-?with|safety|confirm|no-?warn)[\w-]*(?:[=:].*)?(?<![/.])"
    r"|--no-(?!pager|colou?r|cache|daemon|progress).*|--location=global"
)
# They only let a fixer work on files that are not committed yet.
_SAFE_AFTER_ALL = ("--allow-dirty", "--allow-staged")
_UNSAFE_SHORT_FLAG = re.compile(r"-[a-zA-Z]?[fDnkguy][a-zA-Z]?")
# What turns something off, answers a question that was meant for a person, or goes to another host.
_LOOSENS = re.compile(
    r"(?i)(?!CGO_|GOWORK=|CI=|--watch).*=['\"]?(?:0|off|false|no|none|never|)['\"]?|no:.*|ssh|pkexec"
    r"|(?:\w*_|GO)?NO_?(?:VERIFY|CHECK|SUM|HOOK|LINT|TEST).*|.*(?:-A ?warnings|-Wno-|cap-lints).*"
    r"|--?(?:yes|noconftest|if-present|privileged|trusted-host|auto-approve|exit-zero|max-warnings"
    r"|[\w-]*fail-under|[\w-]*exit-code|no[A-Z]\w*)(?:=.*)?"
)
# A build's property or profile may turn any check off, whatever it is called.
_PROPERTY = re.compile(r"""(?:^|[\s='"])(?:-D[a-z]|-P|[-/]p(?:roperty)?:|--activate-profiles)""")
_SILENCES_WARNINGS = re.compile(r"""\w+=(?:.*[\s'"])?-w\b.*""")
_GUARD = re.compile(r"(?i).*(?:dry.?run|check|strict|verify|werror|locked|frozen|ff-only).*")
# More flags on these can only make them discard more.
_DISCARDS = re.compile(
    r"rm|rmdir|mv|cp|rsync|p?kill|killall|chmod|chown"
    r"|git (?:reset|clean|checkout|switch|restore|branch|stash.*|rm|rebase|merge|worktree|tag)"
)
_REACHES_FAR = re.compile(
    r"(?i)(?<![a-z])(?:deploy|publish|upload|push|prod|production|staging|destroy|drop|wipe|purge"
    r"|reset|nuke)(?![a-z])"
)
# A task that makes a check pass by changing what it expects.
_MOVES_THE_GOAL = re.compile(r"(?i)snapshot|golden|baseline|(?<![a-z])(?:bless|keys?|secrets?)\b")
_ACCEPTS_FAULTS = re.compile(r"--(?:auto-gen-config|(?:re)?generate-(?:baseline|todo))")
_MASK = "[REDACTED"
_TEMPLATE = re.compile(r"(?i)example|sample|template|default|\.dist\b")
_MISSING = re.compile(r"(?i)no such|not found|cannot (?:open|find)|missing|not exist|ENOENT")
_PREPARES = re.compile(
    r"(?:npm|pnpm|yarn|bun) (?:install|i|ci|add|rebuild)|yarn|(?:uv|pdm) (?:sync|add|lock|venv)"
    r"|(?:uv )?pip3? install|poetry (?:install|add|lock)|(?:bundle|composer) install|bundle"
    r"|go (?:get|mod (?:tidy|download|vendor))|cargo (?:fetch|add)|mix deps\.(?:get|compile)"
    r"|dotnet restore|git fetch|docker(?: compose|-compose)(?: up)?|venv"
    r"|(?!git |gh |rails |nx ).*\b(?:generate|codegen|gen|typegen)\b.*"
    r"|(?:make|just|task|mise(?: run)?) (?:deps|tidy|vendor)"
)
_FETCHES_FILES = re.compile(r"git (?:submodule (?:update|init|sync)|lfs (?:pull|fetch))\b")
# Folders that tools fill, and that nobody keeps work in.
_GENERATED = re.compile(
    r"(?:.*/)?(?:\.te?mp|[._][\w.-]*cache_*|node_modules|_build|\.next|\.turbo)(?:/[^*?]*)?"
    r"|te?mp(?:/[^*?]*)?"
    # Among sources, these are ordinary names.
    r"|(?:(?!(?:src|lib|internal|pkg|cmd|app)/)[^/]+/)*(?:dist|build|target|coverage)/?"
)


def is_safe_change(words: Iterable[str], step: Step) -> bool:
    """Whether these words may be added to the step."""
    allowed = ("-u",) if step.action == "git push" else ()
    return not any(
        _is_unsafe(word)
        or _UNSAFE_SHORT_FLAG.fullmatch(word)
        or _LOOSENS.fullmatch(word)
        or _PROPERTY.search(word)
        or _SILENCES_WARNINGS.fullmatch(word)
        or is_lenient(step.words[0], word)
        or _REACHES_FAR.search(word)
        for word in words
        if word not in allowed
    )


def are_safe_flags(added: list[str], dropped: list[str], step: Step) -> bool:
    """Whether the step would still do no more harm, and check no less, than was meant."""
    flags = {word.partition("=")[0] for word in added if word.startswith("-")}
    if any(map(_GUARD.fullmatch, dropped)) or (flags and _DISCARDS.fullmatch(step.action)):
        return False
    if step.action == "git push":
        return flags <= {"-u", "--set-upstream"}
    if not flags.isdisjoint(options_of(step.words[0]).selectors):
        return False
    narrows = flags & programs.PICKS_TESTS or any(map(programs.PACKAGE_OPTION.fullmatch, flags))
    return not (step.is_check and narrows)


def is_routine(step: Step) -> bool:
    """Whether a check, a build or a generator may be named to an agent that did not ask."""
    # Paths and patterns may have any word in them.
    names = [w for w in (*step.typed, *step.setup) if "=" in w or re.fullmatch(r"[\w:-]+", w)]
    return not (
        any(_MASK in word or word in ("sudo", "ssh") for word in (*step.typed, *step.setup))
        or _REACHES_FAR.search(" ".join([step.action, *names, *words_in(" ".join(step.tasks))]))
        or any(map(_ACCEPTS_FAULTS.fullmatch, step.flags))
        or any(is_lenient(step.words[0], word) for word in step.words)
        or (step.purpose == "test" and any(re.match("-u$|--?update", f) for f in step.flags))
    )


def is_safe_to_repeat(step: Step) -> bool:
    """Whether a hint may spell the step out."""
    return not any(map(_is_unsafe, step.typed))


def is_safe_preparation(step: Step, top: str, failure: str) -> bool:
    """Whether the step only formats, installs, generates or makes files inside the checkout.

    `failure` is the output of the command that it is meant to help.
    """
    if step.is_fed or not is_routine(step) or _MOVES_THE_GOAL.search(step.action):
        return False
    if step.writes_a_file or not is_safe_to_repeat(step) or {"-g", "--user"} & step.flags:
        return False
    if step.tasks and not _is_one_local_task(step):
        return False
    paths = [relative_path(target, top) for target in step.targets]
    if any(is_path(path) or path.startswith(("..", "~", "$")) for path in paths):
        return False
    if step.action == "rm":
        return bool(paths) and all(_GENERATED.fullmatch(p) and ".." not in p for p in paths)
    if step.action.startswith("docker"):
        return "up" in step.words and bool(_PREPARES.fullmatch(step.action))
    if step.action in ("cp", "ln"):  # Over a file that is there, it is an edit.
        return bool(_TEMPLATE.search(" ".join(paths)) or _MISSING.search(failure))
    if step.action == "chmod":
        return len(step.words) > 2 and bool(re.fullmatch(r"[ua]?\+x|7[05][05]", step.words[1]))
    if _FETCHES_FILES.match(" ".join(step.words)):
        return True
    is_known = step.action in ("mkdir", "touch") or bool(_PREPARES.fullmatch(step.action))
    return is_known or step.purpose in ("fix", "build")


def _is_one_local_task(step: Step) -> bool:
    """A second task could be anything, and `mvn install` writes to the home folder."""
    tasks = step.action.split()[1:]
    return len(tasks) <= 1 and "install" not in tasks and "-x" not in step.flags


def _is_unsafe(word: str) -> bool:
    is_option = word.startswith("-") or "=" in word or word in ("sudo", "doas", "su")
    is_listed = is_option and word not in _SAFE_AFTER_ALL and _UNSAFE_WORD.fullmatch(word)
    return bool(is_listed) or _MASK in word
