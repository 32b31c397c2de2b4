"""Tells the commands that work on one person's machine from those that work in any clone.

In doubt a command counts as the former: a teammate then only misses a hint.
"""

import re

from agentmemory.common.paths import folder_name
from agentmemory.common.tool_calls import shell

# These mean the same everywhere. A URL with no host, as in `unix:///run`, is a path.
_ANYWHERE = re.compile(
    r"\b[a-z][\w+.-]*://[^/\s~$]\S*|/dev/(?:null|stdin|stdout|stderr)\b"
    r"|\$\{?PWD\b\}?|\$\((?:pwd|git rev-parse [^)]*)\)|(?<= )/[a-zA-Z]+:(?=\w)"
)
_SETS_PATH = re.compile(r"(?i)(?<![\w-])PATH ?\+?=")
_ABSOLUTE_PATH = re.compile(
    r"""(?:^|[\s=:,;"'(<>@]|(?<![\w./-])-[A-Za-z])"""
    r"""(?:/+[\w.@~]|[A-Za-z]:[\\/]|\\\\\w|~[\w-]*(?:[/\\\s"']|$))"""
)
_FROM_THE_ENVIRONMENT = re.compile(r"""\$\{?[A-Za-z_]|%[A-Za-z_]\w+%|(?:\$\([^)]*\)|`)"?[/\\]""")
# They pick among what this person happens to have installed.
_CHOOSES_AN_INSTALL = re.compile(
    r"(?<![\w./-])(?:nvm|fnm|pyenv|rbenv|rvm|asdf|sdk|brew|conda|(?:micro)?mamba|workon|arch) "
    r"|\b(?:PYENV|RBENV|ASDF_\w+)_VERSION="
)
_SIGNS = (_SETS_PATH, _ABSOLUTE_PATH, _FROM_THE_ENVIRONMENT, _CHOOSES_AN_INSTALL)


def needs_one_machine(command: str) -> bool:
    """Whether it sets PATH, or names an absolute path, a home folder or an installed version."""
    rest = _ANYWHERE.sub("x", command)
    return any(sign.search(rest) for sign in _SIGNS)


def for_any_machine(check: str) -> str | None:
    """The check without how one machine finds its program. None if it needs more of the machine."""
    if not needs_one_machine(check):
        return check
    step = shell.steps(check)[-1]
    typed, at = list(step.typed), len(step.prefix)
    # A script that lies outside the checkout is no program that others have.
    if needs_one_machine(typed[at]) and re.search(r"[\\/](?:bin|Scripts|shims)[\\/]", typed[at]):
        typed[at] = folder_name(typed[at].strip("'\""))
    setup = [each for each in step.setup if not _SETS_PATH.search(each)]
    plain = shell.line_of(step.folder, setup, [w for w in typed if not _SETS_PATH.match(w)])
    return None if needs_one_machine(plain) else plain
