"""Showing the rules: in a list, and in the reply to the save that made one."""

from pydantic import Field

from agentmemory.advice.rules.bans import CommandBan
from agentmemory.advice.rules.saved import (
    Rule,
    placeless_rules,
    rules_of,
    stated_rules,
    struck_among,
)
from agentmemory.advice.rules.strikes import Strike
from agentmemory.common.clock import to_iso
from agentmemory.common.errors import NotFoundError
from agentmemory.core.extension_points import after_save
from agentmemory.core.inputs import Name, ProjectInput
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call, Service
from agentmemory.knowledge.deliberate import forbidding_tags
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.store.record import Record

_EARLIER_SAVES_MARKED = "earlier_saves_marked"
_SAVING_OPERATIONS = ("remember", "evolve", "lesson_save")
_PAGE = 500


@operation("GET /rules", effect="read")
def list_rules(call: Call, request: ProjectInput) -> Body:
    """List the saved prohibitions that stop an agent's call once, each with the record that it
    comes from. To lift one, strike it, or change or forget that record."""
    stated = stated_rules(call, request.project)
    struck = struck_among(call, stated)
    rules = [_shown(rule) for rule in stated if rule.id not in struck]
    return ok(
        rules=rules,
        total=len(rules),
        struck=[_shown(rule) for rule in stated if rule.id in struck],
        enforced=call.settings.enforce_rules,
    )


class MarkRuleInput(ProjectInput):
    id: Name = Field(description="The rule's id.")
    struck: bool = Field(description="A struck rule stops nothing. Its record is still told.")


@operation("POST /rules/mark", effect="write")
def rule_mark(call: Call, request: MarkRuleInput) -> Body:
    """Strike a rule, or put it back in force."""
    with call.write() as transaction:
        rules = stated_rules(call, request.project)
        rule = next((each for each in rules if each.id == request.id), None)
        if rule is None:
            raise NotFoundError(f"No rule has the id {request.id!r}. List them to find it.")
        strike = Strike(
            id=rule.id, record_id=rule.record.id, project=rule.project, created_at=call.now
        )
        if request.struck:
            transaction.put(strike)
        else:
            transaction.delete(strike, tombstone=False)
    return ok(rule=_shown(rule), struck=request.struck)


@after_save
def _say_what_is_now_stopped(call: Call, record: Record) -> Body:
    rules = rules_of(record, call.now) if call.settings.enforce_rules else []
    struck = struck_among(call, rules)
    if not (rules := [rule for rule in rules if rule.id not in struck]):
        return {}
    stopped = "; ".join(str(rule.ban) for rule in rules)
    return {"rule": f"This is now a rule. An agent is stopped once before: {stopped}."}


@after_save
def _say_what_needs_a_project(call: Call, record: Record) -> Body:
    rules = placeless_rules(record, call.now) if call.settings.enforce_rules else []
    if not rules:
        return {}
    return {
        "noRule": f"No rule was made against {'; '.join(str(rule.ban) for rule in rules)}: the "
        "text is about one project, but was saved for all. Save it with its project."
    }


def _shown(rule: Rule) -> Body:
    return {
        "id": rule.id,
        "kind": "command" if isinstance(rule.ban, CommandBan) else "path",
        "stops": str(rule.ban),
        "sentence": rule.sentence,
        "recordId": rule.record.id,
        "project": rule.project,
        "savedAt": to_iso(rule.saved_at),
        **({"pinned": rule.record.tier == "core"} if isinstance(rule.record, Memory) else {}),
    }


@job()
def mark_earlier_saves(call: Call, _key: str) -> None:
    """The first release did not mark what was saved on purpose, but its audit log shows it."""
    store = call.workspace.store
    for name in _SAVING_OPERATIONS:
        offset = 0
        while lines := store.audit.page(operation=name, agent_id=None, limit=_PAGE, offset=offset):
            offset += _PAGE
            for line in lines:
                # What a save wrote after its first record, it only retired.
                _mark(call, line.target_ids[0] if line.target_ids else "")
    store.set_meta(_EARLIER_SAVES_MARKED, "yes")


def _mark(call: Call, record_id: str) -> None:
    def unmarked() -> Memory | Lesson | None:
        record = call.records.get(Record, record_id)
        if not isinstance(record, Memory | Lesson) or record.deliberate:
            return None
        return record if forbidding_tags(record.content, deliberate=True) else None

    if unmarked():
        with call.write() as transaction:
            if record := unmarked():
                transaction.put(record.changed(deliberate=True), minor=True)


class EarlierSaves(Service):
    def start(self) -> None:
        if not self.workspace.store.meta(_EARLIER_SAVES_MARKED):
            with self.workspace.system_call(mark_earlier_saves.__name__).write() as transaction:
                transaction.enqueue(mark_earlier_saves.__name__)
