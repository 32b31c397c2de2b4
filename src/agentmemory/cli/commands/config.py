import difflib
import os
from collections.abc import Iterator

import click
from pydantic import AliasChoices, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from agentmemory.agents.setup.env_file import set_variable
from agentmemory.cli.common import json_option, say, say_json, say_table, section
from agentmemory.errors import InvalidInputError, SettingsError
from agentmemory.home import data_home, environment, running_server_url
from agentmemory.redaction import redact
from agentmemory.settings import Settings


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
    rows = list(_rows())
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
    if value is None and "=" in name:
        name, _, value = name.partition("=")
    name = name.upper()
    field = _field_of(name)
    if value is None:
        value = click.prompt(name, hide_input=_is_secret(field))
    if value := value.strip():
        _check(name, field, value)
    file = data_home() / ".env"
    # Another spelling of the same setting would otherwise win, or come back.
    for spelling in _variables(field):
        set_variable(file, spelling, value if value and spelling == name else None)
    say(f"{'Set' if value else 'Removed'} {name} in {file}.")
    if overriding := [spelling for spelling in _variables(field) if os.environ.get(spelling)]:
        say(f"{overriding[0]} is also set in the environment, which wins over the file.")
    if running_server_url(data_home()):
        say("The running server takes it at its next start. `agentmemory stop` ends it.")


def _variables(field: FieldInfo) -> list[str]:
    names = field.validation_alias
    return [str(name) for name in names.choices] if isinstance(names, AliasChoices) else []


def _is_secret(field: FieldInfo) -> bool:
    return field.annotation in (SecretStr, SecretStr | None)


def _field_of(name: str) -> FieldInfo:
    if name == "AGENTMEMORY_HOME":
        raise InvalidInputError(
            "AGENTMEMORY_HOME holds the file itself: set it in the environment."
        )
    fields = {each: field for field in Settings.model_fields.values() for each in _variables(field)}
    if name not in fields:
        close = [each for each in fields if each == f"AGENTMEMORY_{name}"]
        close += difflib.get_close_matches(name, fields, n=1)
        advice = f"Did you mean {close[0]}?" if close else "`agentmemory config show` lists them."
        raise InvalidInputError(f"There is no setting named {name}. {advice}")
    return fields[name]


def _check(name: str, field: FieldInfo, value: str) -> None:
    """Refuse only what this value breaks, so that a file with other mistakes can be mended."""
    others = {k: v.strip() for k, v in environment().items() if k not in _variables(field)}
    if problems := _problems(others | {name: value}) - _problems(others):
        raise SettingsError(f"{name} was not changed: {min(problems)[1]}.")


def _problems(values: dict[str, str]) -> set[tuple[tuple[int | str, ...], str]]:
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        return {(each["loc"], each["msg"].removeprefix("Value error, ")) for each in error.errors()}
    return set()


def _rows() -> Iterator[tuple[str, str, str]]:
    """Values as they were written, so that a bad one can be seen."""
    given = environment()
    for field in Settings.model_fields.values():
        names = _variables(field)
        if name := next((name for name in names if name in given), None):
            source = "environment" if os.environ.get(name) == given[name] else ".env"
            yield name, "(hidden)" if _is_secret(field) else redact(given[name]), source
        else:
            yield names[0], _written(field.default), "default"


def _written(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(default)
    return (
        ""
        if default is None
        else str(default).lower()
        if isinstance(default, bool)
        else str(default)
    )
