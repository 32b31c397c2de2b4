"""A Markdown file as MemKraft writes it: front matter that is not quite YAML, then sections."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self, get_args

from agentmemory.common.text import one_line
from agentmemory.knowledge.memories.records import Tier
from agentmemory.transfer.foreign.peer_store import as_list, changed_at, moment

_FRONT_MATTER = re.compile(
    r"\A\s*---[ \t]*\n(\w[\w-]*:.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE
)
# A value goes on over lines that name no field, such as the items of a list.
_FIELD = re.compile(r"^([\w-]+):(.*(?:\n(?![\w-]+:).*)*)", re.MULTILINE)
_TITLE = re.compile(r"\A\s*# +(.+)\n?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ITEM = re.compile(r"^[-*+] +", re.MULTILINE)


def when(text: object) -> datetime | None:
    """MemKraft writes the wall clock's time, mostly with no zone."""
    return moment(text, local=True)


def items(text: str) -> list[str]:
    return [item for each in _ITEM.split(text) if (item := each.strip())]


def label(text: str, name: str) -> str | None:
    """The value of a line such as `- **Type:** person` or `**Tier: core**`."""
    line = re.search(rf"^(?:[-*+] )?\*\*{name}(?::\*\*|\*\*:|:)(.*)$", text, re.MULTILINE)
    return line[1].strip().removesuffix("**") if line else None


@dataclass(frozen=True, slots=True)
class Document:
    path: Path
    # Its path in the store.
    name: str
    fields: dict[str, Any]
    # The first line, if that is a heading. The body is what follows.
    heading: str | None
    body: str

    @classmethod
    def of(cls, path: Path, root: Path, text: str) -> Self:
        # People edit these files, and paste into them.
        text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
        fields = {}
        if block := _FRONT_MATTER.match(text):
            fields = {name: _value(value.strip()) for name, value in _FIELD.findall(block[1])}
            text = text[block.end() :]
        title = _TITLE.match(text)
        body = text[title.end() :] if title else text
        name = path.relative_to(root).as_posix()
        return cls(path, name, fields, title[1].strip() if title else None, body)

    @property
    def source(self) -> str:
        return f"MemKraft {self.name}"

    @property
    def title(self) -> str:
        first_line = self.body.strip().partition("\n")[0].lstrip("#-* ")
        return one_line(str(self.fields.get("title") or self.heading or first_line), 200)

    @property
    def tags(self) -> list[str]:
        return as_list(self.fields.get("tags"))

    @property
    def status(self) -> str:
        return str(self.fields.get("status") or label(self.body, "Status") or "").strip().lower()

    @property
    def tier(self) -> str | None:
        tier = str(self.fields.get("tier") or label(self.body, "Tier")).lower()
        return tier if tier in get_args(Tier) else None

    def time(self, *names: str) -> datetime:
        """The first of these fields that holds a time, else the day in its name, else its own."""
        texts = [*map(self.fields.get, names), *_DAY.findall(self.path.name)]
        return next(filter(None, map(when, texts)), None) or changed_at(self.path)

    def sections(self, *known: str) -> dict[str, str]:
        """The text under each of these headings, and under "" what comes before them. Other
        headings are part of someone's text."""
        names = "|".join(map(re.escape, known))
        lead, *parts = re.split(rf"^## +({names})[ \t]*$", self.body, flags=re.MULTILINE)
        found = {"": lead.strip(), **dict.fromkeys(known, "")}
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            found[name] = f"{found[name]}\n\n{text.strip()}".strip()
        return found


def _value(text: str) -> Any:
    if text in ("", "null", "None", "~"):
        return None
    if text.startswith("- "):
        return [line.strip().removeprefix("- ") for line in text.split("\n")]
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        if "]" not in text[:-1]:
            return [each.strip(" '\"") for each in text[1:-1].split(",")]
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text
