"""A command's TEXT: its words, or standard input for a lone dash."""

import sys
from collections.abc import Callable

import click

from agentmemory.cli.common import F
from agentmemory.common.files import decoded


def text_argument(name: str) -> Callable[[F], F]:
    return click.argument(name, nargs=-1, required=True, metavar="TEXT...", callback=_text)


def _text(_context: object, _argument: object, words: tuple[str, ...]) -> str:
    """Read before connecting, so that a slow pipe does not keep the store locked."""
    if words != ("-",):
        return " ".join(words)
    return decoded(sys.stdin.buffer.read(), "The input", advice="Convert it to UTF-8.").strip()
