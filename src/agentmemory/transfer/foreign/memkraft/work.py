"""MemKraft's decisions, tasks and working memory, and the questions that wait for its owner."""

import re
from pathlib import Path

from agentmemory.common.text import one_line
from agentmemory.transfer.foreign.memkraft.document import Document, items, when
from agentmemory.transfer.foreign.memkraft.prompts import is_round, prompt_round
from agentmemory.transfer.foreign.peer_store import (
    Items,
    PeerStore,
    Row,
    as_list,
    changed_at,
    objects,
)
from agentmemory.work.actions.records import Action, Note
from agentmemory.work.decisions.records import Decision
from agentmemory.work.handoffs.working_memory import Scope, WorkingMemory

# MemKraft's own three, and the words that people write in a decision record by hand.
_NOT_IN_FORCE = {
    "proposed": ("proposed", "draft", "pending"),
    "rejected": ("rejected", "declined", "withdrawn"),
    "superseded": ("superseded", "deprecated", "reversed", "replaced"),
}
# A task's status is any text.
_TASK_STATUSES = {
    "active": ("active", "in_progress", "in progress", "running"),
    "done": ("completed", "complete", "done"),
    "cancelled": ("cancelled", "canceled", "abandoned", "dropped"),
    "blocked": ("blocked",),
    "pending": ("pending", "open", "todo", ""),
}
_LONGEST_TITLE = 200


def decision(store: PeerStore, page: Document) -> Items:
    if is_round(page):
        yield from prompt_round(store, page)
        return
    sections = page.sections("What", "Why", "How", "Outcome", "Linked Incidents", "Status")
    title = sections["What"] or page.title
    if not title:
        return
    said = re.findall(r"[a-z]+", page.status or sections["Status"].lower())[:1]
    status = next((name for name, words in _NOT_IN_FORCE.items() if set(said) & set(words)), None)
    details = {
        "How": sections["How"],
        "Outcome": sections["Outcome"],
        "Status": sections["Status"],
        "Incidents": ", ".join(items(sections["Linked Incidents"])),
    }
    # With What, all before it is the rest of a title that ran over several lines.
    lead = "" if sections[""] in sections["What"] else sections[""]
    reasons = [
        lead,
        sections["Why"],
        *(f"{name}: {text}" for name, text in details.items() if text),
    ]
    yield Decision.model_validate(
        {
            "id": store.id("dec", page.name),
            "title": f"{status.title()}: {title}" if status else title,
            "rationale": "\n".join(filter(None, reasons)),
            "status": status,
            "archived": page.tier == "archival" or None,
            "tags": page.tags or None,
            "source": page.fields.get("source"),
            "created_at": page.time("decided_at", "date"),
            "updated_at": page.time("recorded_at", "decided_at", "date"),
        }
    )


def task(store: PeerStore, path: Path, row: Row) -> Items:
    text, created = str(row["description"]), when(row.get("created")) or changed_at(path)
    history = [
        (when(each.get("timestamp")) or created, str(each.get("note") or ""))
        for each in objects(row.get("history"))
    ]
    result, last = row.get("result_summary") or None, max([created, *(at for at, _ in history)])
    notes = [
        Note(text=note, created_at=time)
        for time, note in history
        if note not in ("", "Task completed", result) and not note.startswith("Task started: ")
    ]
    status, tags = _task_status(str(row.get("status") or ""))
    task_id = str(row.get("task_id") or path.stem)
    yield Action(
        id=store.id("act", task_id, row.get("created")),
        title=(title := one_line(text, _LONGEST_TITLE) or task_id),
        description="" if title == text else text,
        status=status,
        tags=[task_id, *tags, *([f"channel:{row['channel_id']}"] if row.get("channel_id") else [])],
        assigned_to=row.get("agent") or None,
        created_by=row.get("delegated_by") or row.get("agent") or "unknown",
        result=result,
        notes=notes or None,
        created_at=created,
        updated_at=last,
        closed_at=last if status in ("done", "cancelled") else None,
    )


def task_page(store: PeerStore, page: Document) -> Items:
    if page.title:
        status, tags = _task_status(page.status)
        time, text = page.time("created", "date"), page.body.strip()
        yield Action(
            id=store.id("act", page.name),
            title=page.title,
            description="" if text == page.title else text,
            status=status,
            tags=[*tags, *page.tags],
            created_at=time,
            updated_at=time,
            closed_at=time if status in ("done", "cancelled") else None,
        )


def working_memory(store: PeerStore, scope: Scope, path: Path, row: Row) -> Items:
    """An agent's or a channel's. It is read on request, and waits for no session."""
    time = when(row.get("last_updated")) or changed_at(path)
    if entries := {key: value for key, value in row.items() if key != "last_updated"}:
        yield WorkingMemory(
            id=store.id("wm", scope, path.stem),
            scope=scope,
            name=path.stem,
            entries=entries,
            created_at=time,
            updated_at=time,
        )


def owner_questions(store: PeerStore, path: Path) -> None:
    """One that was answered is a decision, and one that was not is an action."""
    rows = store.json_lines(path)
    answers = {str(row.get("decision_id")): row for _, row in rows if "answer" in row}

    def question(row: Row) -> Items:
        asked, answer = (
            when(row.get("opened_at")) or changed_at(path),
            answers.get(str(row["decision_id"])),
        )
        options = ", ".join(as_list(row.get("options")))
        details = "\n".join(filter(None, [row.get("context"), options and f"Options: {options}"]))
        if answer:
            time = when(answer.get("resolved_at")) or asked
            by = answer.get("resolved_by") or "the owner"
            yield Decision(
                id=store.id("dec", row["decision_id"]),
                title=f"{row['question']} Answer: {answer['answer']}",
                rationale=f"Decided by {by}.\n{details}".strip(),
                created_at=time,
                updated_at=time,
            )
        else:
            yield Action(
                id=store.id("act", row["decision_id"]),
                title=one_line(f"Ask the owner: {row['question']}", _LONGEST_TITLE),
                description=f"{row['question']}\n{details}".strip(),
                created_by=row.get("requester") or "unknown",
                created_at=asked,
                updated_at=asked,
            )

    store.each([(place, row) for place, row in rows if "answer" not in row], question)


def _task_status(said: str) -> tuple[str, list[str]]:
    """Our status, and a tag with theirs if we have none like it."""
    said = said.strip().lower()
    status = next((name for name, words in _TASK_STATUSES.items() if said in words), None)
    return status or "pending", [] if status else [f"status:{said}"]
