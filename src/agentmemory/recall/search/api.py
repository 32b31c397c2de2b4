"""The search routes and tools."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self, get_args

from pydantic import Field, field_validator, model_validator
from pydantic_core import PydanticUseDefault

from agentmemory.capture.projects.names import project_for
from agentmemory.capture.records import Observation
from agentmemory.core.inputs import Name, ProjectInput, QueryText, SnapshotInput, StringList
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.entities.graph import linked
from agentmemory.knowledge.lessons.api import search_lessons
from agentmemory.knowledge.memories.branches import saved_on_unmerged
from agentmemory.knowledge.memories.staleness import stale_marks
from agentmemory.knowledge.memories.usage import note_use
from agentmemory.recall.search.added import added_hit
from agentmemory.recall.search.judgment import judged
from agentmemory.recall.search.replies import (
    Format,
    as_observation,
    brief_lesson,
    describe,
    session_of,
    within_budget,
)
from agentmemory.recall.stories.story import stories
from agentmemory.search.service import Hit, find
from agentmemory.store.as_of import PastReader
from agentmemory.store.query import ALL_STATES, SEARCHABLE, Query
from agentmemory.store.record import KINDS, Record, Timestamp
from agentmemory.store.results import keywords_of

_MOST_HITS = 100
_MOST_EXPANDED = 20
_MOST_LESSONS = 5
_LEADING_HITS = 3
_STORIES = 3
_LINKED_SHARE = 0.5
# Kinds that share their name with a type of memory or observation.
_ALSO_TYPES = ("fact", "decision")


class SearchOptions(ProjectInput, SnapshotInput):
    limit: int = Field(20, ge=1, description=f"The most hits to return, up to {_MOST_HITS}.")
    format: Format = Field(
        "full", description="`compact` gives a title and passage; `full` the whole record."
    )
    token_budget: int | None = Field(
        None, ge=1, alias="token_budget", description="Leave out hits beyond this many tokens."
    )
    type: StringList | None = Field(
        None,
        description="Only these types (`error`, `file_edit`, `conversation`, `bug`...) "
        "or these kinds (`memory`, `observation`, `lesson`, `summary`...).",
    )
    cwd: Name | None = Field(None, description="Stands for the project in this folder.")
    session_id: Name | None = Field(None, description="Only this session.")
    files: StringList | None = Field(None, description="Only records about any of these files.")
    after: Timestamp | None = Field(None, description="Only records from this time on.")
    before: Timestamp | None = Field(None, description="Only records before this time.")
    as_of: Timestamp | None = Field(None, description="Search memory as it stood at this time.")
    explain: bool = Field(False, description="Give each signal's share of the score.")
    stories: int | None = Field(
        None,
        ge=0,
        le=_MOST_EXPANDED,
        description=f"How many hits on past work get their story. Default: {_STORIES}, "
        "or none in the `full` format.",
    )
    judge: bool | None = Field(
        None, description="Let an LLM pick the hits. Default: AGENTMEMORY_SEARCH_JUDGE."
    )

    @property
    def most_hits(self) -> int:
        return min(self.limit, _MOST_HITS)

    @property
    def most_stories(self) -> int:
        # Programs read the full format, and should not wait for what they did not ask for.
        usual = 0 if self.format == "full" else _STORIES
        return usual if self.stories is None else self.stories

    @field_validator("limit", "token_budget", mode="before")
    @classmethod
    def _whole_count(cls, value: object) -> object:
        # The MCP bridge sends a model's fraction as it is or cut to 0, and hides any error.
        if value == 0:
            raise PydanticUseDefault
        return math.ceil(value) if isinstance(value, float) and math.isfinite(value) else value

    @field_validator("format", mode="before")
    @classmethod
    def _known_format(cls, value: object) -> object:
        # The bridge forwards whatever word a model chose.
        if isinstance(value, str):
            return value.strip().lower() if value.strip().lower() in get_args(Format) else "compact"
        return value


class SearchInput(SearchOptions):
    query: QueryText = Field(description="Words, a question, an identifier or an error message.")


class SmartSearchInput(SearchOptions):
    query: QueryText | None = Field(None, description="What to look for, in plain words.")
    expand_ids: StringList | None = Field(
        None, description=f"Ids of up to {_MOST_EXPANDED} earlier hits to return in full."
    )
    format: Format = Field("compact", description="`compact`, `narrative` or `full`.")
    include_lessons: bool = Field(True, description="Also list the lessons that match.")

    @field_validator("expand_ids", mode="before")
    @classmethod
    def _plain_ids(cls, value: object) -> object:
        if isinstance(value, list):
            return [item.get("obsId") if isinstance(item, dict) else item for item in value]
        return value

    @model_validator(mode="after")
    def _has_subject(self) -> Self:
        if not (self.query or self.expand_ids):
            raise ValueError("query is required: add it, or give expandIds")
        return self


@operation(
    "POST /search",
    effect="read",
    tools=["memory_recall"],
    tool_list="core",
    tool_defaults={"format": "compact", "limit": 10},
    filters_by_agent=True,
)
def search(call: Call, request: SearchInput) -> Body:
    """Search past sessions and saved memories. Use it before redoing work, or when an error, file
    or decision may have come up before. A query may name a time, such as "last week". To read a
    hit in full, pass its id to memory_smart_search as expandIds."""
    return _answer(call, request.query, request)


@operation(
    "POST /smart-search",
    effect="read",
    tools=["memory_smart_search"],
    tool_list="core",
    tool_defaults={"limit": 10},
    filters_by_agent=True,
)
def smart_search(call: Call, request: SmartSearchInput) -> Body:
    """Search by meaning and keywords, with matching lessons, in few tokens. Use it when you do not
    know the exact words, and with expandIds to read earlier hits in full."""
    if request.expand_ids or not request.query:
        return _expanded(call, request.expand_ids or [])
    answer = _answer(call, request.query, request)
    lessons = []
    if request.include_lessons and not request.as_of:
        lessons = search_lessons(call, request.query, _project(call, request), limit=_MOST_LESSONS)
    return {"mode": "compact", **answer, "lessons": [brief_lesson(*each) for each in lessons]}


def _project(call: Call, options: SearchOptions) -> str | None:
    return options.project or (options.cwd and project_for(call, None, options.cwd))


def _answer(call: Call, text: str, options: SearchOptions) -> Body:
    scope, kinds = scope_of(call, options)
    hits = find(call, text, scope, kinds=kinds, limit=options.most_hits, as_of=options.as_of)
    if not (options.as_of or any(name in KINDS for name in options.type or ())):
        hits = _with_linked(call, hits, scope)[: options.most_hits]
    return listing(call, text, hits, options, scope, kinds)


def scope_of(call: Call, options: SearchOptions) -> tuple[Query, list[type[Record]]]:
    """What to search, and which kinds; no kinds means all."""
    names = options.type or []
    kinds = [KINDS[name] for name in names if name in KINDS]
    types = [name for name in names if name not in KINDS or name in _ALSO_TYPES]
    scope = Query(
        project=_project(call, options),
        session_id=options.session_id,
        types=types or None,
        tags=[f"file:{path}" for path in options.files] if options.files else None,
        states=SEARCHABLE,
        after=options.after,
        before=options.before,
    )
    if kinds and types:  # Either will do, whereas a query's conditions must all hold.
        typed = Query(project=scope.project, types=types, states=ALL_STATES)
        seqs = set(call.records.seqs(Record, typed))
        seqs.update(*(call.records.seqs(kind, replace(typed, types=None)) for kind in kinds))
        return replace(scope, types=None, seqs=sorted(seqs)), []
    return scope, kinds


def _with_linked(call: Call, hits: list[Hit], scope: Query) -> list[Hit]:
    """Add what the leading hits link to, though it shares no word with the query."""
    listed = {hit.record.id for hit in hits}
    for record in linked(call, [hit.record for hit in hits[:_LEADING_HITS]], scope):
        hit = added_hit(call, record, "link", _LINKED_SHARE * hits[0].score)
        if hit and record.id not in listed:
            place = next(
                (at for at, other in enumerate(hits) if other.score < hit.score), len(hits)
            )
            hits.insert(place, hit)
    return hits


def listing(
    call: Call,
    text: str,
    hits: list[Hit],
    options: SearchOptions,
    scope: Query,
    kinds: Sequence[type[Record]],
    reasons: Mapping[str, Body] | None = None,
) -> Body:
    """The reply for these hits. `reasons` adds to the explanation of a hit, by its id."""
    report = None
    if call.settings.search_judge if options.judge is None else options.judge:
        hits, report = judged(call, text, hits, None if options.as_of else scope, kinds)
        hits = hits[: options.most_hits]
    if not options.as_of:
        note_use(call, [hit.record for hit in hits[:_LEADING_HITS]])
    told = stories(call.records, [hit.record for hit in hits], options.most_stories, options.as_of)
    if options.as_of:
        call = replace(call, records=PastReader(call.records, options.as_of))
    stale = stale_marks(call, [hit.record for hit in hits])
    items = [
        describe(hit, options.format, stale.get(hit.record.id), explain=options.explain)
        for hit in hits
    ]
    unmerged = saved_on_unmerged(call, [hit.record for hit in hits])
    for hit, item in zip(hits, items, strict=True):
        if hit.record.id in unmerged:
            item["unmergedBranch"] = unmerged[hit.record.id]
        if story := told.get(hit.record.id):
            item["story"] = story.to_json()
        own = dict((reasons or {}).get(hit.record.id, {}))
        # A hit that shares no word with the query must say why it is there.
        if "reached" in own:
            item["reached"] = own.pop("reached")
        if options.explain:
            item["explain"] |= own
    results, used = within_budget(items, options.token_budget)
    body: Body = {
        "format": options.format,
        "results": results,
        "tokens_used": used,
        "truncated": len(results) < len(items),
    }
    if options.token_budget:
        body["tokens_budget"] = options.token_budget
    if report:
        body["judge"] = report
    if options.format == "narrative":
        entries = enumerate(results, 1)
        body["text"] = "\n\n".join(f"{n}. {hit['title']}\n{hit['narrative']}" for n, hit in entries)
    return body


def _expanded(call: Call, ids: list[str]) -> Body:
    results, missing = [], []
    for record_id in ids[:_MOST_EXPANDED]:
        record = call.records.get(Record, record_id)
        if record is None:
            missing.append(record_id)
            continue
        shown, line = record.to_json(), keywords_of(record)
        if not isinstance(record, Observation) and (document := record.document()):
            shown |= as_observation(record, document, line)
        result: Body = {"obsId": record.id, "sessionId": session_of(line), "observation": shown}
        if stale := stale_marks(call, [record]).get(record.id):
            result["stale"] = stale
        if story := stories(call.records, [record], 1).get(record.id):
            result["story"] = story.to_json()
        results.append(result)
    truncated = len(ids) > _MOST_EXPANDED
    return {"mode": "expanded", "results": results, "missing": missing, "truncated": truncated}
