"""The `agentmemory` command. Each module in `commands/` offers one subcommand."""

import difflib
import importlib
import io
import pkgutil
import sys
from typing import Any

import click

from agentmemory import __version__
from agentmemory.cli import commands
from agentmemory.cli.common import SECTIONS
from agentmemory.common.errors import AgentMemoryError


class _Commands(click.Group):
    """Imports a command only when it is run, which keeps start-up short."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _modules().get(cmd_name)
        if module is None:
            return None
        command: click.Command = importlib.import_module(f"{commands.__name__}.{module}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = _modules()
        if args[0] not in known and (close := difflib.get_close_matches(args[0], known, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Lists the commands by section. The two options are named in the description."""
        found = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        width = max(map(len, found))
        for title in SECTIONS:
            rows = [
                (name.ljust(width), command.get_short_help_str(formatter.width - width - 4))
                for name, command in found.items()
                if command and vars(command)["section"] == title
            ]
            if rows:
                with formatter.section(title):
                    if title == SECTIONS[-1]:
                        formatter.write_text(", ".join(name.strip() for name, _ in rows))
                    else:
                        formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AgentMemoryError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            raise click.ClickException(str(error)) from error


def _modules() -> dict[str, str]:
    names = (module.name for module in pkgutil.iter_modules(commands.__path__))
    return {name.rstrip("_").replace("_", "-"): name for name in names}


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="agentmemory")
def cli() -> None:
    """Persistent memory for coding agents. Also: COMMAND --help, and --version."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Stored text may hold characters that the console's encoding lacks.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="agentmemory")
