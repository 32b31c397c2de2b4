"""How a setting is declared."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field


class SettingsGroup(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, allow_inf_nan=False)


def setting(default: Any, *variables: str, about: str, **constraints: Any) -> Any:
    """A field read from the first of these environment variables that is set."""
    return Field(
        default, validation_alias=AliasChoices(*variables), description=about, **constraints
    )


def _split(value: object) -> object:
    if isinstance(value, str):
        return tuple(filter(None, map(str.strip, value.split(","))))
    return value


CommaSeparated = Annotated[tuple[str, ...], BeforeValidator(_split)]
