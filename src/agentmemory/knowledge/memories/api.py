"""Saving and evolving memories."""

from datetime import timedelta
from typing import Annotated, Any, get_args

from pydantic import AliasChoices, Field, ValidationInfo, field_validator

from agentmemory.common.errors import ConflictError
from agentmemory.common.text import one_line
from agentmemory.core.inputs import (
    AnyText,
    Input,
    LenientList,
    Name,
    OptionalText,
    ProjectInput,
    StringList,
    Text,
)
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.deliberate import about_saved
from agentmemory.knowledge.derived import withdraw_insights
from agentmemory.knowledge.memories.branches import branch_at_work
from agentmemory.knowledge.memories.categories import CategoryName, category_for
from agentmemory.knowledge.memories.classification import memory_type
from agentmemory.knowledge.memories.records import Confidence, Memory, MemoryType, Tier, content_tag
from agentmemory.knowledge.memories.relations import link
from agentmemory.knowledge.memories.similar import most_similar
from agentmemory.knowledge.memories.usage import revived
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import new_id

_TITLE_LENGTH = 80
_MAX_STRENGTH = 10
_STANDING = ("tier", "confidence", "confirmed_at", "faded_at", "compatible_with")


class TrustInput(Input):
    tier: Tier | None = Field(None, description="core is always in context; archival never is.")
    confidence: Confidence | None = None
    source: OptionalText | None = Field(None, description="Who said it, or where it was seen.")
    when: OptionalText | None = Field(None, description="When it applies.")
    when_not: OptionalText | None = Field(None, description="When it does not apply.")

    def trust_fields(self) -> dict[str, Any]:
        """The fields that were given, for `Memory.changed`. Blank text clears one."""
        names = TrustInput.model_fields.keys() - Input.model_fields.keys()
        given = self.model_dump(include=names, exclude_none=True, by_alias=False)
        fields = {name: value.strip() or None for name, value in given.items()}
        return fields | ({"faded_at": None} if self.tier else {})


class RememberInput(ProjectInput, TrustInput):
    content: AnyText = Field(description="What to remember, complete enough to stand alone.")
    type: MemoryType | None = Field(None, description="Default: told from the wording.")
    category: CategoryName | None = Field(None, description="A category of your own.")
    title: Name | None = Field(None, description="Defaults to the start of the content.")
    concepts: LenientList = Field([], description="Key terms to find it by.")
    files: LenientList = Field([], description="Paths it concerns.")
    supersedes: StringList = Field([], description="Ids of memories that this one replaces.")
    ttl_days: Annotated[float, Field(gt=0, le=36500)] | None = Field(
        None, description="Forget it after this many days."
    )
    session_id: Name | None = None
    branch: Name | None = Field(None, description="The git branch it was learned on.")
    source_observation_ids: StringList | None = None

    @field_validator("type", mode="before")
    @classmethod
    def _unknown_type_is_fact(cls, value: Any) -> Any:
        # Models invent types, and a refusal would send the bridge's save to a local file.
        name = str(value).strip().lower()
        return name if name in get_args(MemoryType) else "fact"

    @field_validator("tier", "confidence", mode="before")
    @classmethod
    def _unknown_label_is_absent(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(value).strip().lower()
        return name if name in get_args(Tier if info.field_name == "tier" else Confidence) else None


@operation(
    "POST /remember",
    "POST /agent/remember",
    effect="write",
    status=201,
    tools=["memory_save", "agent_remember"],
    tool_list="core",
)
def remember(call: Call, request: RememberInput) -> Body:
    """Save something that later sessions should know: a decision and its reason, a preference,
    a bug's cause, how a part works. Use it when you learn what the code alone does not show."""
    similar = None if request.supersedes else most_similar(call, request.content, request.project)
    request.branch = request.branch or branch_at_work(call, request.project, request.session_id)
    category = category_for(call, request.content, request.category)
    if name := category.name if category else request.category:
        request.concepts = list(dict.fromkeys([*request.concepts, name]))
    kind = request.type or (category and category.type) or memory_type(request.content)
    with call.write() as transaction:
        replaced = [
            current_memory(call, memory_id) for memory_id in dict.fromkeys(request.supersedes)
        ]
        if not replaced and (repeat := _exact_repeat(call, request)):
            memory = transaction.put(_reinforced(call, repeat, request))
            return ok(memory=memory, reinforced=True, **about_saved(call, memory))
        memory = Memory(
            id=new_id("mem", call.now),
            created_at=call.now,
            updated_at=call.now,
            type=kind,
            title=request.title or title_from(request.content),
            content=request.content,
            project=request.project,
            branch=request.branch if request.project else None,
            agent_id=call.agent_id,
            concepts=request.concepts,
            files=request.files,
            deliberate=True,
            tier="core" if any(old.tier == "core" for old in replaced) else "recall",
            session_ids=[request.session_id] if request.session_id else [],
            source_observation_ids=request.source_observation_ids or [],
            supersedes=[],
            forget_after=call.now + timedelta(request.ttl_days) if request.ttl_days else None,
        ).changed(**request.trust_fields())
        memory = supersede(call, memory, replaced) if replaced else transaction.put(memory)
        _queue_extraction(call)
    return ok(
        memory=memory, **({"similarTo": similar} if similar else {}), **about_saved(call, memory)
    )


class EvolveInput(TrustInput):
    memory_id: Name = Field(
        validation_alias=AliasChoices("memoryId", "id"), description="The memory to correct."
    )
    new_content: Text = Field(
        validation_alias=AliasChoices("newContent", "content"), description="The whole new text."
    )
    new_title: Name | None = None
    type: MemoryType | None = None
    concepts: StringList | None = Field(None, description="Replaces the old list.")
    files: StringList | None = Field(None, description="Replaces the old list.")


@operation("POST /evolve", effect="write", tools=["memory_evolve"], tool_list="core")
def evolve(call: Call, request: EvolveInput) -> Body:
    """Replace a memory with a corrected version. Use it when a saved fact is no longer true; the
    old text leaves search and context but stays in history."""
    with call.write():
        old = current_memory(call, request.memory_id)
        memory = successor(call, old)
        if request.new_content.strip() == old.content.strip():  # What vouched for it still does.
            memory = memory.changed(**{name: getattr(old, name) for name in _STANDING})
        memory = memory.changed(
            content=request.new_content,
            deliberate=True,
            branch=branch_at_work(call, old.project, None),
            title=request.new_title
            or (title_from(request.new_content) if is_cut_from_content(old) else old.title),
            **request.model_dump(include={"type", "concepts", "files"}, exclude_none=True),
            **request.trust_fields(),
        )
        memory = supersede(call, memory, [old], evolved=True)
        return ok(memory=memory, previousId=old.id, **about_saved(call, memory))


def successor(call: Call, old: Memory) -> Memory:
    """A new version. What vouched for the old text does not vouch for the new."""
    return old.changed(
        id=new_id("mem", call.now),
        created_at=call.now,
        updated_at=call.now,
        tier="core" if old.tier == "core" else "recall",
        confidence=None if old.confidence == "verified" else old.confidence,
        confirmed_at=None,
        faded_at=None,
        compatible_with=None,
    )


def supersede(
    call: Call, memory: Memory, replaced: list[Memory], *, evolved: bool = False
) -> Memory:
    """Store `memory` as the successor of others, which are retired."""
    with call.write() as transaction:
        memory = transaction.put(
            memory.changed(
                version=max(old.version for old in replaced) + 1,
                parent_id=replaced[0].id,
                supersedes=[old.id for old in replaced],
            )
        )
        for old in replaced:
            transaction.put(
                old.changed(
                    is_latest=False,
                    superseded_by=memory.id,
                    evolved=evolved or None,
                    updated_at=call.now,
                )
            )
            link(call, "supersedes", memory, old)
            withdraw_insights(call, old.id)
        _queue_extraction(call)
    return memory


def _queue_extraction(call: Call) -> None:
    if call.settings.graph_extraction_enabled:
        with call.write() as transaction:
            transaction.enqueue("extract_entities")


def is_cut_from_content(memory: Memory) -> bool:
    """Such a title must change with the text, or it would keep the old fact in view."""
    return " ".join(memory.content.split()).startswith(" ".join(memory.title.rstrip("…").split()))


def title_from(content: str) -> str:
    return one_line(content.strip(), _TITLE_LENGTH)


def current_memory(call: Call, memory_id: str) -> Memory:
    memory = call.records.require(Memory, memory_id)
    if not memory.is_latest:
        raise ConflictError(
            f"{memory_id} was already replaced by {memory.superseded_by or 'a later version'}. "
            "Change that one instead.",
            supersededBy=memory.superseded_by,
        )
    return memory


def _exact_repeat(call: Call, request: RememberInput) -> Memory | None:
    same_text = call.records.find(
        Memory, Query(tags=[content_tag(request.content)], states=SEARCHABLE)
    )
    place = (request.project, call.agent_id)
    content = request.content.strip()
    if "\n" in content:  # In code, indentation changes the meaning.
        same_text = [each for each in same_text if each.content.strip() == content]
    return next((each for each in same_text if (each.project, each.agent_id) == place), None)


def _reinforced(call: Call, memory: Memory, request: RememberInput) -> Memory:
    """A repeat keeps the memory at least as long as either save asked."""
    expiry = None
    if request.ttl_days and memory.forget_after:
        expiry = max(memory.forget_after, call.now + timedelta(request.ttl_days))
    sessions = filter(None, [*memory.session_ids, request.session_id])
    return revived(memory).changed(
        updated_at=call.now,
        confirmed_at=call.now,
        deliberate=True,
        strength=min(memory.strength + 1, _MAX_STRENGTH),
        reinforcements=memory.reinforcements + 1,
        concepts=list(dict.fromkeys(memory.concepts + request.concepts)),
        files=list(dict.fromkeys(memory.files + request.files)),
        session_ids=list(dict.fromkeys(sessions)),
        forget_after=expiry,
        branch=memory.branch if request.branch in (None, memory.branch) else None,
        **request.trust_fields(),
    )
