"""Building blocks for operation inputs. Old spellings are settled here, not in handlers."""

import json
import string
from datetime import datetime
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from agentmemory.common.errors import InvalidInputError
from agentmemory.common.json_values import MAX_NESTING, well_formed
from agentmemory.store.record import Model, Timestamp

MAX_BATCH = 1000
MAX_NAME = 1024
MAX_TEXT = 1_000_000
MAX_QUERY = 10_000


def _not_blank(text: str) -> str:
    # ASCII only: the bridge lets through characters that Python alone takes for space.
    if not text.strip(string.whitespace):
        raise ValueError("must not be blank")
    return text


def from_json_text(text: str) -> Any:
    """Parse JSON that was sent as text in a field, under the limits of a request's own JSON."""
    try:
        return well_formed(json.loads(text))
    except (RecursionError, InvalidInputError):
        raise ValueError(f"its JSON is nested more than {MAX_NESTING} deep; flatten it") from None


def _as_list(value: object) -> object:
    """Accept an array, comma-separated text, or an array that a model sent as JSON text."""
    if isinstance(value, str):
        try:
            value = from_json_text(value) if value.startswith('["') else value.split(",")
        except json.JSONDecodeError:
            value = str(value).split(",")
    if isinstance(value, list):
        items = (item.strip() if isinstance(item, str) else item for item in value)
        return [item for item in items if item not in ("", None)]
    return value


Text = Annotated[str, StringConstraints(max_length=MAX_TEXT), AfterValidator(_not_blank)]
OptionalText = Annotated[str, StringConstraints(max_length=MAX_TEXT)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
_CutName = Annotated[Name, BeforeValidator(lambda v: v[:MAX_NAME] if isinstance(v, str) else v)]
# Cut, not refused: the bridge answers from a stale local file after any error.
QueryText = Annotated[str, AfterValidator(_not_blank), AfterValidator(lambda q: q[:MAX_QUERY])]
StringList = Annotated[list[str], Field(max_length=MAX_BATCH), BeforeValidator(_as_list)]
# For the bridge's routes, where a refusal loses the request: only the body's size limits these.
AnyText = Annotated[str, AfterValidator(_not_blank)]
LenientList = Annotated[list[str], BeforeValidator(_as_list)]
Limit = Annotated[int, Field(ge=0, le=5000, description="The most items to return.")]
Offset = Annotated[int, Field(ge=0, le=2**31, description="How many items to skip.")]
Fraction = Annotated[float, Field(ge=0, le=1)]


class Input(Model):
    """Unknown fields are ignored. Null counts as absent, and so does a blank optional field."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    agent_id: _CutName | None = Field(
        None, description="The calling agent. On a read, `*` means every agent."
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            key: value
            for key, value in data.items()
            if value is not None and not (_is_blank(value) and cls._blank_means_absent(key))
        }

    @classmethod
    def _blank_means_absent(cls, key: str) -> bool:
        """A blank is a real value only for required fields and free text."""
        for name, field in cls.model_fields.items():
            if key in (name, field.alias):
                is_text = field.annotation in (str, OptionalText | None)
                return not field.is_required() and not is_text
        return False


class ProjectInput(Input):
    project: _CutName | None = Field(None, description="The project's name.")


InputT = TypeVar("InputT", bound=Model)


def parse(model: type[InputT], payload: object) -> InputT:
    """Validate a request, or raise an error that names each bad field and what it needs."""
    if not isinstance(payload, dict):
        raise InvalidInputError('Send a JSON object, such as {"field": "value"}.')
    try:
        return model.model_validate(payload)
    except ValidationError as error:
        problems = [_describe(problem["loc"], problem["msg"]) for problem in error.errors()[:5]]
        raise InvalidInputError("; ".join(problems) + ".") from None


def spellings(model: type[Model]) -> set[str]:
    """Every key that a model reads."""
    names: set[str] = set()
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        names |= {name, *map(str, alias.choices if isinstance(alias, AliasChoices) else [alias])}
    return names


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip(string.whitespace)


def _describe(location: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ").rstrip(".")
    field = ".".join(map(str, location))
    if message == "Field required":
        return f"{field} is required: add it to the request"
    return f"{field}: {message[0].lower()}{message[1:]}" if field else message


class SessionInput(Input):
    session_id: Name = Field(description="The session's id.")


class SnapshotInput(Input):
    """For an input with `as_of`, which is set from the snapshot before the handler runs."""

    snapshot: Name | None = Field(None, description="A snapshot's name, in place of asOf.")

    @model_validator(mode="before")
    @classmethod
    def _name_in_as_of(cls, data: Any) -> Any:
        if isinstance(data, dict):
            for key in ("asOf", "as_of"):
                if isinstance(text := data.get(key), str) and not (
                    _is_blank(text) or as_time(text)
                ):
                    return {**data, key: None, "snapshot": text}
        return data


def as_time(text: str) -> datetime | None:
    try:
        return TypeAdapter(Timestamp).validate_python(text)
    except ValidationError:
        return None


class ContextInput(ProjectInput, SnapshotInput):
    session_id: Name | None = Field(None, description="The current session, which is left out.")
    budget: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        validation_alias=AliasChoices("budget", "tokenBudget", "token_budget"),
        description="The most tokens to use. Defaults to TOKEN_BUDGET.",
    )
    max_chars: int | None = Field(None, ge=1, description="The host's own limit, if it has one.")
    as_of: Timestamp | None = Field(None, description="Give the context as it was at this time.")
