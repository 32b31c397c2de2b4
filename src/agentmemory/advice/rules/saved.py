"""The rules in force: the prohibitions in what someone saved on purpose.

They are read from the records each time, so a rule changes and goes with its text.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from agentmemory.advice.rules.bans import Ban
from agentmemory.advice.rules.phrases import CONDITION
from agentmemory.advice.rules.sentences import prohibitions
from agentmemory.advice.rules.strikes import Strike
from agentmemory.core.workspace import Call
from agentmemory.knowledge.deliberate import MAY_FORBID_TAG
from agentmemory.knowledge.lessons.records import Lesson
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.slots.records import Slot, visible_slots
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Record, short_hash

_SAYS_WHEN = re.compile(rf"(?i)\W*(?:applies |only )*(?:{CONDITION}|only|on|in|for)\b")


@dataclass(frozen=True)
class Rule:
    ban: Ban
    sentence: str
    record: Record
    # All of the text, which often says what to do instead.
    text: str
    saved_at: datetime

    @property
    def id(self) -> str:
        """Also the id of the strike against it."""
        return f"rule_{short_hash(self.record.id, str(self.ban))}"

    @property
    def project(self) -> str | None:
        return self.record.entry().project


def rules_in(call: Call, project: str | None) -> list[Rule]:
    """The project's rules and the global ones, less those that were struck."""
    rules = stated_rules(call, project)
    struck = struck_among(call, rules)
    return [rule for rule in rules if rule.id not in struck]


def struck_among(call: Call, rules: list[Rule]) -> set[str]:
    strikes = Query(ids=[rule.id for rule in rules])
    return {key.id for key in call.records.keys(Strike, strikes)} if rules else set()


def stated_rules(call: Call, project: str | None) -> list[Rule]:
    """Struck or not; with no project, those of all."""
    query = Query(project=project, tags=[MAY_FORBID_TAG], states=SEARCHABLE)
    slots = visible_slots(call, project).values() if project else call.records.find(Slot)
    records = [*call.records.find(Record, query), *slots]
    return [rule for record in records for rule in rules_of(record, call.now)]


def rules_of(record: Record, now: datetime) -> list[Rule]:
    return [rule for rule, has_a_place in _read_from(record, now) if has_a_place]


def placeless_rules(record: Record, now: datetime) -> list[Rule]:
    """Those that say "here" in a record with no project, and so stop nothing."""
    return [rule for rule, has_a_place in _read_from(record, now) if not has_a_place]


def _read_from(record: Record, now: datetime) -> list[tuple[Rule, bool]]:
    if not isinstance(record, Memory | Lesson | Slot) or not (text := _binding_text(record, now)):
        return []
    saved_at = record.updated_at if isinstance(record, Slot) else record.created_at
    return [
        (
            Rule(each.ban, each.sentence, record, text, saved_at),
            bool(record.project) or not each.is_local,
        )
        for each in prohibitions(text)
    ]


def _binding_text(record: Memory | Lesson | Slot, now: datetime) -> str:
    """The text, if it was saved on purpose and nothing in its record makes it conditional."""
    if isinstance(record, Slot):
        # A slot that came from another server has no version.
        is_binding = record.pinned and record.version > 0
        typed = (
            line for line in record.content.splitlines() if line not in (record.reflected or ())
        )
        return "\n".join(typed) if is_binding else ""
    if isinstance(record, Lesson):
        is_binding = not (record.deleted or _SAYS_WHEN.match(record.context))
    else:
        is_unsure = record.confidence in ("hypothesis", "experimental")
        has_expired = record.forget_after is not None and record.forget_after <= now
        # Upkeep archives what nobody looks up, as nobody does a rule that is kept.
        was_put_away = record.tier == "archival" and not record.faded_at
        is_binding = not (
            record.when or record.when_not or is_unsure or has_expired or was_put_away
        )
    return record.content if record.deliberate and is_binding else ""
