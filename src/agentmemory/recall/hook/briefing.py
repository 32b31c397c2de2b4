"""Chooses the text that answers a session's start, a prompt or a failure, and never repeats it."""

from dataclasses import dataclass

from agentmemory.capture.records import Observation
from agentmemory.common.text import count_tokens
from agentmemory.core.context import HOOK_OUTPUT_LIMIT
from agentmemory.core.inputs import ContextInput
from agentmemory.core.workspace import Call
from agentmemory.recall.context.api import context
from agentmemory.recall.hook.failure import for_failure
from agentmemory.recall.hook.injections import CONTEXT_MOMENTS, Injection, Moment
from agentmemory.recall.hook.prompt import for_prompt
from agentmemory.recall.hook.wording import Advice
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import new_id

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
        note = ""
        if owed := [earlier for earlier in self._earlier if earlier.owed]:
            with self.call.write(durable=False) as transaction:
                for injection in owed:
                    transaction.delete(injection, tombstone=False)
            reason = f"{owed[0].reason} It came with the next prompt."
            note = self._give_context(owed[0].moment, reason)
        if not (self.call.settings.inject_prompt and prompt.strip()):
            return note
        advice = for_prompt(self.call, self.session_id, self.project, prompt, self._told_ids())
        fits = advice and len(note) + len(advice.text) < self.limit
        recalled = self._give("prompt", advice, observation_id) if fits else ""
        return "\n".join(filter(None, (note, recalled)))

    def on_tool_call(self, observation: Observation) -> str:
        if not (self.limit and self.call.settings.inject_fixes):
            return ""
        return self._give("failure", for_failure(self.call, observation), observation.id)

    @property
    def _earlier(self) -> list[Injection]:
        """This session's injections since its last compaction, newest first."""
        query = Query(session_id=self.session_id, states=ALL_STATES)
        injections = self.call.records.find(Injection, query)
        moments = [injection.moment for injection in injections]
        return injections[: moments.index("compaction") + 1 if "compaction" in moments else None]

    def _told_ids(self) -> set[str]:
        return {record_id for earlier in self._earlier for record_id in earlier.record_ids}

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
        return self._give(moment, Advice(reason, compiled["context"], ids))

    def _give(
        self, moment: Moment, advice: Advice | None, observation_id: str | None = None
    ) -> str:
        if advice is None or not advice.record_ids or len(advice.text) > self.limit:
            return ""
        self._keep(
            self._injection(moment, advice.reason).changed(
                text=advice.text,
                tokens=count_tokens(advice.text),
                record_ids=advice.record_ids,
                observation_id=observation_id,
            )
        )
        return advice.text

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
