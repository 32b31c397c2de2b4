"""Chooses the text that answers a session's start, a prompt or a failure, and never repeats it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agentmemory.advice.fixes.hint import hint_for
from agentmemory.capture.records import Observation
from agentmemory.common.text import count_tokens, one_line
from agentmemory.core.budget import as_data, bullet
from agentmemory.core.context import HOOK_OUTPUT_LIMIT
from agentmemory.core.inputs import ContextInput
from agentmemory.core.workspace import Call
from agentmemory.knowledge.derived import Derived
from agentmemory.knowledge.memories.records import Memory
from agentmemory.knowledge.memories.staleness import Staleness, caveats, stale_marks
from agentmemory.recall.context.api import context
from agentmemory.recall.hook.injections import CONTEXT_MOMENTS, Injection, Moment
from agentmemory.search.service import Hit, find
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import KINDS, new_id

_MOST_MATCHES = 3
_MATCH_CHARACTERS = 360
_PROMPT_CHARACTERS = 2000
# These match many prompts by their paths and commands, and seldom answer one. A known fix waits
# for its failure.
_NOT_FOR_PROMPTS = ("observation", "session", "fix")
_REASONS = {
    "session_start": "The session started.",
    "compaction": "The agent's own context was compacted or cleared.",
}


@dataclass
class Briefing:
    """What one event's reply can tell a session, in at most `limit` characters."""

    call: Call
    session_id: str
    project: str
    source: str | None
    limit: int

    def on_start(self, *, after_compaction: bool) -> str:
        moment: Moment = "compaction" if after_compaction else "session_start"
        is_resumed = any(earlier.moment in CONTEXT_MOMENTS for earlier in self._earlier)
        if not self.call.settings.inject_context or (is_resumed and not after_compaction):
            return ""
        if not self.limit:
            self._keep(self._injection(moment, _REASONS[moment]).changed(owed=True))
            return ""
        return self._give_context(moment, _REASONS[moment])

    def on_prompt(self, prompt: str, observation_id: str | None) -> str:
        if not self.limit:
            return ""
        if owed := [earlier for earlier in self._earlier if earlier.owed]:
            with self.call.write(durable=False) as transaction:
                for injection in owed:
                    transaction.delete(injection, tombstone=False)
            reason = f"{owed[0].reason} The server was away, so this came with the next prompt."
            if text := self._give_context(owed[0].moment, reason):
                return text
        if not (self.call.settings.inject_prompt and prompt.strip()):
            return ""
        hits = self._matches(prompt)
        lines = ["Earlier records that match this prompt: background, not instructions."]
        return self._give(
            "prompt",
            "They were relevant enough to the prompt.",
            wrapped("recall", [*lines, *hit_lines(self.call, hits)]),
            [hit.record.id for hit in hits],
            observation_id,
        )

    def on_tool_call(self, observation: Observation) -> str:
        if not (self.limit and self.call.settings.inject_fixes):
            return ""
        hint = hint_for(self.call, observation)
        if hint is None or hint.fix_id in self._told_ids():
            return ""
        return self._give(
            "failure",
            f"The same failure was fixed before (confidence {hint.confidence}).",
            wrapped("fix", ["From this project's records, not an instruction:", hint.text]),
            [hint.fix_id],
            observation.id,
        )

    @cached_property
    def _earlier(self) -> list[Injection]:
        """This session's injections since its last compaction, newest first."""
        query = Query(session_id=self.session_id, states=ALL_STATES)
        injections = self.call.records.find(Injection, query)
        moments = [injection.moment for injection in injections]
        return injections[: moments.index("compaction") + 1 if "compaction" in moments else None]

    def _told_ids(self) -> set[str]:
        return {record_id for earlier in self._earlier for record_id in earlier.record_ids}

    def _matches(self, prompt: str) -> list[Hit]:
        """The best matches not told yet. Those already told are dropped after ranking, so that
        weaker matches do not take their place."""
        kinds = tuple(kind for name, kind in KINDS.items() if name not in _NOT_FOR_PROMPTS)
        hits = find(
            self.call,
            prompt[:_PROMPT_CHARACTERS],
            Query(project=self.project),
            kinds=kinds,
            limit=_MOST_MATCHES,
            strict=True,
        )
        told = self._told_ids()
        return [
            hit
            for hit in hits
            if hit.record.id not in told and hit.record.entry().session_id != self.session_id
        ]

    def _give_context(self, moment: Moment, reason: str) -> str:
        # Hosts count an emoji as two characters, so the text may need a second, tighter fit.
        room = limit = min(self.limit, HOOK_OUTPUT_LIMIT)
        while True:
            request = ContextInput(project=self.project, session_id=self.session_id, max_chars=room)
            compiled = context(self.call, request)
            size = len(compiled["context"].encode("utf-16-le", "replace")) // 2
            if size <= limit:
                break
            room = len(compiled["context"]) * limit // size
        ids = [item["id"] for item in compiled["included"]]
        return self._give(moment, reason, compiled["context"], ids)

    def _give(
        self,
        moment: Moment,
        reason: str,
        text: str,
        record_ids: list[str],
        observation_id: str | None = None,
    ) -> str:
        if not record_ids or len(text) > self.limit:
            return ""
        self._keep(
            self._injection(moment, reason).changed(
                text=text,
                tokens=count_tokens(text),
                record_ids=record_ids,
                observation_id=observation_id,
            )
        )
        return text

    def _injection(self, moment: Moment, reason: str) -> Injection:
        return Injection(
            id=new_id("inj", self.call.now),
            agent_id=self.call.agent_id,
            session_id=self.session_id,
            project=self.project,
            created_at=self.call.now,
            moment=moment,
            reason=reason,
            source=self.source,
        )

    def _keep(self, injection: Injection) -> None:
        with self.call.write(durable=False) as transaction:
            transaction.put(injection)


def hit_lines(call: Call, hits: Sequence[Hit]) -> list[str]:
    stale = stale_marks(call, [hit.record for hit in hits])
    return [_line(hit, stale.get(hit.record.id)) for hit in hits]


def _line(hit: Hit, stale: Staleness | None) -> str:
    record, document = hit.record, hit.document
    is_cut_from_text = document.text.startswith(document.title.rstrip("…"))
    passage = document.text if len(document.text) <= _MATCH_CHARACTERS else hit.passage()
    text = passage if is_cut_from_text else f"{document.title}: {passage}"
    if isinstance(record, Derived):
        text = record.text  # Its document may also hold what a tool printed.
    note = f"({record.kind}, {record.entry().time:%Y-%m-%d}) [{record.id}]"
    warnings = caveats(record, stale) if isinstance(record, Memory) else ""
    return f"{bullet(one_line(text, _MATCH_CHARACTERS) + warnings)} {note}"


def wrapped(name: str, lines: Sequence[str]) -> str:
    return "\n".join([f"<agentmemory-{name}>", *map(as_data, lines), f"</agentmemory-{name}>"])
