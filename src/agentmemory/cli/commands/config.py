import os

import click

from agentmemory.agents.setup.env_file import set_variable
from agentmemory.cli.common import json_option, say, say_json, say_table, section
from agentmemory.common.home import data_home, running_server_url


@section("Get started")
@click.group("config")
def command() -> None:
    """Show and change settings."""


@command.command()
def path() -> None:
    """Print where the settings file is."""
    say(str(data_home() / ".env"))


@command.command()
@json_option
def show(as_json: bool) -> None:
    """List every setting, its value and where that came from. Secrets are hidden."""
    from agentmemory.cli import setting_values

    rows = list(setting_values.current_values())
    if as_json:
        say_json({name: {"value": value, "source": source} for name, value, source in rows})
    else:
        say_table(("Setting", "Value", "From"), rows)


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value", required=False)
def set_(name: str, value: str | None) -> None:
    """Check a value and write it to the settings file. An empty one restores the default.

    Leave the value out to be asked for it, which keeps a key out of the shell's history.

    \b
    Example: agentmemory config set TOKEN_BUDGET 3000
    """
    from agentmemory.cli import setting_values

    if value is None and "=" in name:
        name, _, value = name.partition("=")
    name = name.upper()
    field = setting_values.field_named(name)
    if value is None:
        value = click.prompt(name, hide_input=setting_values.is_secret(field))
    if value := value.strip():
        setting_values.check_value(name, field, value)
    file = data_home() / ".env"
    # Another spelling of the same setting would otherwise win, or come back.
    for spelling in setting_values.variables_of(field):
        set_variable(file, spelling, value if value and spelling == name else None)
    say(f"{'Set' if value else 'Removed'} {name} in {file}.")
    if overriding := [
        spelling for spelling in setting_values.variables_of(field) if os.environ.get(spelling)
    ]:
        say(f"{overriding[0]} is also set in the environment, which wins over the file.")
    if running_server_url(data_home()):
        say("The running server takes it at its next start. `agentmemory stop` ends it.")
