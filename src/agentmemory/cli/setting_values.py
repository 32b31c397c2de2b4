"""Settings by the names that users type, for `agentmemory config`."""

import difflib
import os
from collections.abc import Iterator

from pydantic import AliasChoices, SecretStr, ValidationError
from pydantic.fields import FieldInfo

from agentmemory.common.errors import InvalidInputError, SettingsError
from agentmemory.common.home import environment
from agentmemory.common.redaction import redact
from agentmemory.settings import Settings


def variables_of(field: FieldInfo) -> list[str]:
    names = field.validation_alias
    return [str(name) for name in names.choices] if isinstance(names, AliasChoices) else []


def is_secret(field: FieldInfo) -> bool:
    return field.annotation in (SecretStr, SecretStr | None)


def field_named(name: str) -> FieldInfo:
    if name == "AGENTMEMORY_HOME":
        raise InvalidInputError(
            "AGENTMEMORY_HOME holds the file itself: set it in the environment."
        )
    fields = {
        each: field for field in Settings.model_fields.values() for each in variables_of(field)
    }
    if name not in fields:
        close = [each for each in fields if each == f"AGENTMEMORY_{name}"]
        close += difflib.get_close_matches(name, fields, n=1)
        advice = f"Did you mean {close[0]}?" if close else "`agentmemory config show` lists them."
        raise InvalidInputError(f"There is no setting named {name}. {advice}")
    return fields[name]


def check_value(name: str, field: FieldInfo, value: str) -> None:
    """Refuse only what this value breaks, so that a file with other mistakes can be mended."""
    others = {k: v.strip() for k, v in environment().items() if k not in variables_of(field)}
    if problems := _problems(others | {name: value}) - _problems(others):
        raise SettingsError(f"{name} was not changed: {min(problems)[1]}.")


def _problems(values: dict[str, str]) -> set[tuple[tuple[int | str, ...], str]]:
    try:
        Settings.model_validate(values)
    except ValidationError as error:
        return {(each["loc"], each["msg"].removeprefix("Value error, ")) for each in error.errors()}
    return set()


def current_values() -> Iterator[tuple[str, str, str]]:
    """Values as they were written, so that a bad one can be seen."""
    given = environment()
    for field in Settings.model_fields.values():
        names = variables_of(field)
        if name := next((name for name in names if name in given), None):
            source = "environment" if os.environ.get(name) == given[name] else ".env"
            yield name, "(hidden)" if is_secret(field) else redact(given[name]), source
        else:
            yield names[0], _written(field.default), "default"


def _written(default: object) -> str:
    if isinstance(default, tuple):
        return ",".join(default)
    if isinstance(default, bool):
        return str(default).lower()
    return "" if default is None else str(default)
