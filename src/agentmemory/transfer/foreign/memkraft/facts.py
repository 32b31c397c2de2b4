"""MemKraft's three stores of values that change: facts, preferences, and the canonical events."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from agentmemory.transfer.foreign.memkraft.document import Document, items, when
from agentmemory.transfer.foreign.memkraft.graph import Entities
from agentmemory.transfer.foreign.peer_store import Items, PeerStore, Row, changed_at
from agentmemory.transfer.foreign.statements import Statement, facts_from
from agentmemory.transfer.markdown.page import Page

_MARKER = re.compile(r"<!--\s*valid:\[(.*?)\.\.(.*?)[\])]\s+recorded:(.*?)((?:\s+\w+:\S+)*)\s*-->")
_KEY = re.compile(r"(.+?):(?:\s|$)(.*)", re.DOTALL)
_REMARK = re.compile(r"^\s*[-*+] (reason|source): (.*)$", re.MULTILINE)


def fact_page(store: PeerStore, entities: Entities, page: Document) -> Items:
    """A line that has no period was written by hand, and is a memory."""
    is_preference = page.name.startswith("preferences/")
    subject = (page.heading or entities.name_of(page.path.stem)).removeprefix("Entity:").strip()
    statements = []
    for line in _lines(page.body):
        marker = _MARKER.search(line)
        pair = _KEY.fullmatch(line[: marker.start()].strip()) if marker else None
        if not (marker and pair):
            yield Page(
                content=f"[[{subject}]]: {line}",
                type="preference" if is_preference else "fact",
                concepts=[subject],
                source=page.source,
            )
            continue
        start, end, recorded, labels = marker.groups()
        more = dict(re.findall(r"(type|strength|category):(\S+)", labels))
        more |= dict(_REMARK.findall(line[marker.end() :]))
        statements.append(
            Statement(
                subject=subject,
                predicate=f"{pair[1]} preference" if is_preference else pair[1],
                object=pair[2].strip(),
                recorded_at=when(recorded) or page.time(),
                start=start.strip() or None,
                end=end.strip() or None,
                source=more.pop("source", page.source),
                more=more,
            )
        )
    yield from facts_from(store, statements, local=True)


def _lines(body: str) -> Iterator[str]:
    """List items. A value may hold a list of its own, and then its marker comes after that."""
    position = 0
    for marker in _MARKER.finditer(body):
        end = re.compile(r"(?:[ \t]*\n[ \t]+\S.*)*").match(body, marker.end())
        text, position = body[position : end.end() if end else None], end.end() if end else 0
        starts = [each.start() for each in re.finditer(r"(?m)^[-*+] [^\n]*?:\s", text)] or [0]
        yield from items(text[: starts[-1]])
        yield re.sub(r"\A\s*[-*+] ", "", text[starts[-1] :]).strip()
    yield from items(body[position:])


def canonical_events(store: PeerStore, path: Path) -> None:
    """Each says that a subject's key has a value. What was forgotten or denied stays out."""
    rows = store.json_lines(path)
    forgotten = {str(row.get("tombstone_of")) for _, row in rows if row.get("tombstone")}
    policies = [
        row
        for file in store.take(".memkraft/deny_policies.jsonl")
        for _, row in store.json_lines(file)
    ]
    topics: dict[tuple[str, str], list[Statement]] = defaultdict(list)

    def event(row: Row) -> Items:
        subject, key, value = str(row["subject_id"]), str(row["key"]), row.get("value")
        if str(row.get("id", "")) in forgotten or any(_denies(p, subject, key) for p in policies):
            store.skipped["events that were forgotten or denied there"] += 1
            return ()
        topics[subject, key].append(
            Statement(
                subject=subject,
                predicate=key,
                object=value if isinstance(value, str) else json.dumps(value, ensure_ascii=False),
                recorded_at=when(row.get("created_at")) or changed_at(path),
                start=str(row.get("valid_from") or "") or None,
                source=str(row.get("source") or "MemKraft"),
            )
        )
        return ()

    store.each([(place, row) for place, row in rows if not row.get("tombstone")], event)
    for said in topics.values():
        # There, a value with a start outranks every value without one, even a later one.
        first = min((each.start for each in said if each.start), default=None)
        ranked = [each if each.start else replace(each, end=first) for each in said]
        store.add(facts_from(store, ranked))


def _denies(policy: Row, subject: str, key: str) -> bool:
    if pattern := policy.get("pattern"):
        return any(fnmatchcase(text, str(pattern)) for text in (f"{subject}:{key}", key))
    return policy.get("subject") == subject and policy.get("key") in (None, key)
