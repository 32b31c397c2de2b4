"""Chooses the text that answers each of the hook's events, and records what was told."""

from dataclasses import dataclass, replace

from agentmemory.advice.rules.bans import Place
from agentmemory.capture.records import Observation, Session
from agentmemory.common.text import count_tokens
from agentmemory.common.tool_calls.call import ToolCall
from agentmemory.core.context import HOOK_OUTPUT_LIMIT, assemble_context
from agentmemory.core.workspace import Call
from agentmemory.recall.hook.failure import for_failure
from agentmemory.recall.hook.file_notes import for_files, saved_about_files_read
from agentmemory.recall.hook.injections import CONTEXT_MOMENTS, Injection, Moment
from agentmemory.recall.hook.prompt import Prompt, for_prompt
from agentmemory.recall.hook.stopping import breaches, for_breaches
from agentmemory.recall.hook.wording import Advice
from agentmemory.store.query import ALL_STATES, Query
from agentmemory.store.record import new_id, short_hash
from agentmemory.work.handoffs.delivery import OpeningInput, note_taken

_REASONS = {
    "session_start": "The session started.",
    "compaction": "The agent's own context was compacted or cleared.",
}
# A session may start dozens of subagents, and each pays for its note.
_SUBAGENT_CHARACTERS = 3500


@dataclass
class Briefing:
    """What one event's reply can tell a session, in at most `limit` characters."""

    call: Call
    session_id: str
    project: str
    source: str | None
    limit: int
    place: Place
    subagent: str | None = None

    def on_start(self, *, after_compaction: bool) -> str:
        moment: Moment = "compaction" if after_compaction else "session_start"
        is_resumed = any(earlier.moment in CONTEXT_MOMENTS for earlier in self._earlier)
        if not self.call.settings.inject_context or (is_resumed and not after_compaction):
            return ""
        if not self.limit:
            self._keep(self._injection(moment, _REASONS[moment]).changed(owed=True))
            return ""
        return self._give_context(moment, _REASONS[moment])

    def on_subagent_start(self) -> str:
        is_resumed = any(earlier.moment == "subagent_start" for earlier in self._earlier)
        if is_resumed or not (self.limit and self.call.settings.inject_context):
            return ""
        return self._give_context("subagent_start", "A subagent started.")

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
        asked = Prompt(self.session_id, self.project, self.source, prompt, observation_id)
        advice = for_prompt(self.call, asked, self._earlier)
        fits = advice and len(note) + len(advice.text) < self.limit
        recalled = self._give("prompt", advice, observation_id) if fits else ""
        return "\n".join(filter(None, (note, recalled)))

    def before_tool_call(self, tool_call: ToolCall) -> str:
        """The reason to stop the call, unless the same call was stopped before."""
        if not (self.limit and self.call.settings.enforce_rules):
            return ""
        if not (broken := breaches(self.call, self.project, tool_call, self._place_in_session)):
            return ""
        # Not only since the last compaction, which may come between a stop and its retry.
        query = Query(session_id=self.session_id, types=["rule"])
        stops = self._own(self.call.records.find(Injection, query))
        stopped = _subjects(stops)
        if new := {key: rule for key, rule in broken.items() if key not in stopped}:
            return self._give(
                "rule", for_breaches(self.call, self.session_id, new), subjects=list(new)
            )
        for stop in stops:
            if stop.followed is not False and not broken.keys().isdisjoint(stop.subjects or ()):
                self._note_retry(stop.id)
        return ""

    def _note_retry(self, injection_id: str) -> None:
        with self.call.write(durable=False) as transaction:
            if stop := self.call.records.get(Injection, injection_id):
                transaction.put(stop.changed(followed=False), minor=True)

    def on_tool_call(self, observation: Observation) -> str:
        if not self.limit:
            return ""
        settings = self.call.settings
        hint = for_failure(self.call, observation) if settings.inject_fixes else None
        if hint or not settings.inject_files:
            return self._give("failure", hint, observation.id)
        return self._on_read(observation)

    def _on_read(self, observation: Observation) -> str:
        if not (saved := saved_about_files_read(self.call, observation, self._place_in_session)):
            return ""
        reads = [earlier for earlier in self._earlier if earlier.moment == "file"]
        read_before = _subjects(reads)
        saved = {
            name: about for name, about in saved.items() if short_hash(name) not in read_before
        }
        # What the opening note had is told again: it was one line of many, and matters now.
        told_ids = {record_id for earlier in reads for record_id in earlier.record_ids}
        advice = for_files(self.call, self.session_id, saved, told_ids)
        return self._give("file", advice, observation.id, subjects=list(map(short_hash, saved)))

    @property
    def _place_in_session(self) -> Place:
        """Outside git, or behind a symbolic link, the project's top is where the session began."""
        if self.place.inside(self.place.cwd) is not None:
            return self.place
        session = self.call.records.get(Session, self.session_id)
        tops = (*self.place.tops, session.cwd if session else "", self.place.cwd)
        return replace(self.place, tops=tuple(filter(None, tops)))

    def _own(self, injections: list[Injection]) -> list[Injection]:
        return [each for each in injections if each.subagent == self.subagent]

    @property
    def _earlier(self) -> list[Injection]:
        """What this session or subagent was told since its last compaction, newest first."""
        query = Query(session_id=self.session_id, states=ALL_STATES)
        injections = self._own(self.call.records.find(Injection, query))
        moments = [injection.moment for injection in injections]
        return injections[: moments.index("compaction") + 1 if "compaction" in moments else None]

    def _give_context(self, moment: Moment, reason: str) -> str:
        # Hosts count an emoji as two characters, so the text may need a second, tighter fit.
        for_subagent = moment == "subagent_start"
        room = limit = min(self.limit, _SUBAGENT_CHARACTERS if for_subagent else HOOK_OUTPUT_LIMIT)
        request = OpeningInput(project=self.project, session_id=self.session_id, source=self.source)
        request.is_new = moment == "session_start"
        while True:
            request.max_chars = room
            compiled = assemble_context(self.call, request, for_subagent=for_subagent)
            size = len(compiled["context"].encode("utf-16-le", "replace")) // 2
            if size <= limit:
                break
            room = len(compiled["context"]) * limit // size
        ids = [item["id"] for item in compiled["included"]]
        note_taken(self.call, request, ids)
        return self._give(moment, Advice(reason, compiled["context"], ids))

    def _give(
        self,
        moment: Moment,
        advice: Advice | None,
        observation_id: str | None = None,
        subjects: list[str] | None = None,
    ) -> str:
        if advice is None or not advice.record_ids or len(advice.text) > self.limit:
            return ""
        self._keep(
            self._injection(moment, advice.reason).changed(
                text=advice.text,
                tokens=count_tokens(advice.text),
                record_ids=advice.record_ids,
                observation_id=observation_id,
                subjects=subjects,
                files=list(advice.files) or None,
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
            subagent=self.subagent,
        )

    def _keep(self, injection: Injection) -> None:
        with self.call.write(durable=False) as transaction:
            transaction.put(injection)


def _subjects(injections: list[Injection]) -> set[str]:
    return {subject for each in injections for subject in each.subjects or ()}
