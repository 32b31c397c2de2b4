"""Reading a MemKraft memory folder, as version 2.7 writes it."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from agentmemory.knowledge.memories.records import Confidence
from agentmemory.transfer.markdown.front_matter import split_front_matter
from agentmemory.transfer.markdown.notes import split_notes
from agentmemory.transfer.markdown.page import Page
from agentmemory.transfer.markdown.sources import Found, Statement, body_of, note_page

# Templates, and reports that it makes from the other files.
_NOT_MEMORY = ("RESOLVER.md", "TEMPLATES.md", "CONFLICTS.md", "open-loops.md")
_ENTITY_FOLDERS = ("entities", "live-notes")
_WHOLE_PAGES = {
    "decisions": "architecture",
    "debug": "bug",
    "incidents": "bug",
    "originals": "fact",
}
_PLACEHOLDER = re.compile(
    r"(?:\*\*[^*]+:\*\* )?\([^()]*\)|.*— enrichment needed|\*\*Tier: \w+\*\*|.*Auto-tracked — .*"
    r"|\*\*[\d-]+\*\* \| (?:Entity first detected|Live note created|Tracking started)\b.*"
    r"|Cross-domain index of concrete data points\."
)
_DATED = re.compile(r"\*\*(\d{4}-\d\d-\d\d)[^*]*\*\* \| ")
_ATTRIBUTION = re.compile(r"\s*\[(Source: [^\]]*)\]")
_FACT = re.compile(r"- (.+?): (.*?) *<!-- valid:\[(.*?)\.\.(.*?)[\])] recorded:(\S+)")


def memkraft_root(folder: Path) -> Path | None:
    for root in (folder, folder / "memory"):
        if (root / ".memkraft").is_dir() or (root / "RESOLVER.md").is_file():
            return root
    return None


def read_memkraft(root: Path) -> Found:
    found = Found()
    for path in sorted(root.rglob("*.md")):
        relative = path.relative_to(root)
        folder, name = relative.parts[0], f"MemKraft {relative.as_posix()}"
        if folder in _NOT_MEMORY or folder.startswith("."):
            continue
        if folder == "facts":
            found.read(path, _facts)
        elif folder in _WHOLE_PAGES:
            found.read(path, partial(_whole_page, name, _WHOLE_PAGES[folder]))
        else:
            found.read(path, partial(_notes, name, folder in _ENTITY_FOLDERS))
    for path in sorted(root.glob("sessions/*.jsonl")):
        found.read(path, _events)
    for part in ("tasks", "agents", "channels", "snapshots"):
        if any((root / ".memkraft" / part).glob("*")):
            found.left.append(f".memkraft/{part}")
    return found


def _notes(source: str, is_entity: bool, text: str) -> Iterator[Page]:
    for note in split_notes(body_of(text)):
        if _PLACEHOLDER.fullmatch(note.text) or "Tracking Config" in note.headings:
            continue
        page = note_page(note, source)
        fields, content = page.values(), page.content
        if dated := _DATED.match(content):
            fields["created"], content = dated[1], content[dated.end() :]
        if attribution := _ATTRIBUTION.search(content):
            content = content.replace(attribution[0], "")
            labels = dict(re.findall(r"([\w ]+?): ([^|]*[^| ])(?: \| )?", attribution[1]))
            confidence = labels.get("Confidence")
            fields |= {
                "source": labels.get("Source"),
                "confidence": confidence if confidence in get_args(Confidence) else None,
                "when": labels.get("When"),
                "when_not": labels.get("When NOT"),
            }
        if is_entity and note.headings:
            name = note.headings[0].removesuffix(" (Live Note)")
            content, fields["concepts"] = f"[[{name}]]: {content}", [name]
        if content.strip():
            yield Page.model_validate(fields | {"content": content})


def _whole_page(source: str, memory_type: str, text: str) -> Iterator[Page]:
    fields, body = split_front_matter(text)
    if body.strip():
        description = re.search(r"\*\*Description:\*\* (.+)|^# (.+)\n+(?!\n|\*\*Desc)", body, re.M)
        yield Page(
            content=body,
            title=fields.get("title") or (description and (description[1] or description[2])),
            type=memory_type,
            source=source,
            created=fields.get("decided_at"),
        )


def _facts(text: str) -> Iterator[Statement]:
    entity = re.search(r"^# Entity: (.+)", text, re.MULTILINE)
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("- "):
            if not (entity and (fact := _FACT.match(line))):
                raise ValueError(f"line {number} is not a fact as MemKraft writes one.")
            predicate, value, start, end, recorded = fact.groups()
            until = datetime.fromisoformat(end) if end else None
            since = datetime.fromisoformat(start or recorded)
            yield Statement(entity[1].strip(), predicate, value, since, until, many=False)


def _events(text: str) -> Iterator[Page]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                event = json.loads(line)
            except json.JSONDecodeError as error:
                raise ValueError(f"line {number} is not JSON: {error.msg}.") from None
            except RecursionError:
                raise ValueError(f"line {number} is nested too deep.") from None
            if not (isinstance(event, dict) and event.get("event")):
                raise ValueError(f"line {number} has no event.")
            details = [
                f"{key}: {event[key]}" for key in ("entity", "task", "decision") if event.get(key)
            ]
            yield Page(
                content="\n".join([str(event["event"]), *details]),
                concepts=event.get("tags") or [],
                created=event.get("ts"),
                tier="archival",
                source="MemKraft event log",
            )
