"""A memory as a Markdown page, and the checksums that tell whether a person edited a page."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from agentmemory.common.clock import to_iso
from agentmemory.common.errors import InvalidInputError
from agentmemory.core.inputs import AnyText, LenientList, parse
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.record import Model, Timestamp, short_hash
from agentmemory.transfer.markdown.front_matter import split_front_matter, with_front_matter


def _as_an_editor_saves_it(text: str) -> str:
    return "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text)).strip("\n")


class Editable(Model):
    """What a person may change on a page."""

    title: str | None = None
    type: str = "fact"
    project: str | None = None
    concepts: LenientList = Field([])
    files: LenientList = Field([])
    tier: str = "recall"
    confidence: str | None = None
    source: str | None = None
    when: str | None = None
    when_not: str | None = None
    content: Annotated[AnyText, AfterValidator(_as_an_editor_saves_it)]

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value not in ("", None)}

    @classmethod
    def of(cls, memory: Memory) -> Self:
        fields = memory.model_dump(include=set(Editable.model_fields))
        fields["confidence"] = None if memory.confidence is None else str(memory.confidence)
        if not memory.content.strip():  # Other servers allow it.
            fields["content"] = "(no text)"
        return cls.model_validate(fields)

    def values(self) -> dict[str, Any]:
        return self.model_dump(include=set(Editable.model_fields), by_alias=False)

    def fingerprint(self) -> str:
        return short_hash(json.dumps(self.values(), sort_keys=True))


class Page(Editable):
    """A page of a vault, or a loose note, which has no id."""

    id: Annotated[str, StringConstraints(pattern=r"^\S{1,200}$")] | None = None
    checksum: str | None = Field(None, description="Of the editable fields, as they were exported.")
    created: Timestamp | None = None
    version: int = Field(1, ge=0, le=10**9)

    @property
    def is_edited(self) -> bool:
        return self.checksum != self.fingerprint()


def memory_page(memory: Memory, links: Sequence[str]) -> str:
    editable = Editable.of(memory)
    fields = {
        "id": memory.id,
        **editable.model_dump(exclude={"content"}),
        "links": list(links),
        "created": to_iso(memory.created_at),
        "version": memory.version,
        "checksum": editable.fingerprint(),
    }
    return with_front_matter(fields, editable.content)


def read_page(text: str) -> Page:
    fields, body = split_front_matter(text)
    if not body.strip():
        raise InvalidInputError(
            "the page has no text. To remove a memory, use `agentmemory forget`."
        )
    if not fields and re.search(r"^checksum: |^id: mem_", text, re.MULTILINE):
        raise InvalidInputError("the front matter must start and end with a line of `---`.")
    return parse(Page, {**fields, "content": body})


def generated_page(body: str, **fields: object) -> str:
    """A page that is made from records, and is not read back."""
    body = _as_an_editor_saves_it(body)
    return with_front_matter({**fields, "generated": short_hash(body)}, body)


def is_untouched(text: str) -> bool:
    """Whether a generated page still says what was written, so that replacing it loses nothing."""
    try:
        fields, body = split_front_matter(text)
    except InvalidInputError:
        return False
    return fields.get("generated") == short_hash(_as_an_editor_saves_it(body))
