"""Sketches: groups of actions that are later kept or thrown away as one."""

from pydantic import Field

from agentmemory.common.errors import ConflictError, InvalidInputError
from agentmemory.compat.node.records import Milliseconds, Sketch, later
from agentmemory.core.forgetting import erase
from agentmemory.core.inputs import Input, Name, OptionalText, ProjectInput, StringList
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.store.query import Query
from agentmemory.store.record import new_id
from agentmemory.work.actions.api import CreateInput, Priority, action_create
from agentmemory.work.actions.records import Action

_HOUR_MS = 3_600_000
_WRITTEN = {"title", "description", "priority", "tags", "assigned_to"}


class NewSketchInput(ProjectInput):
    title: Name
    description: OptionalText = ""
    expires_in_ms: Milliseconds = _HOUR_MS


@operation("POST /sketches", effect="write", tools=["memory_sketch_create"], tool_list="all")
def sketch_create(call: Call, request: NewSketchInput) -> Body:
    """Begin a group of actions that can later be kept or thrown away as one. Use it for a plan that
    you are only trying out."""
    sketch = Sketch(
        id=new_id("sk", call.now),
        agent_id=call.private_owner,
        created_at=call.now,
        expires_at=later(call.now, request.expires_in_ms) or call.now,
        **request.model_dump(include={"title", "description", "project"}),
    )
    with call.write() as transaction:
        return ok(sketch=transaction.put(sketch))


class SketchInput(Input):
    sketch_id: Name


def _active(call: Call, request: SketchInput) -> Sketch:
    sketch = call.records.require(Sketch, request.sketch_id)
    if sketch.status != "active":
        raise ConflictError(f"{sketch.id} is already {sketch.status}. Begin another sketch.")
    return sketch


def _actions(call: Call, sketch: Sketch) -> list[Action]:
    return call.records.find(Action, Query(ids=sketch.action_ids, order="stored"))


class AddInput(SketchInput):
    title: Name
    description: OptionalText = ""
    priority: Priority = 5
    depends_on: StringList = Field([], description="Actions of this sketch that come first.")


@operation("POST /sketches/add", effect="write")
def sketch_add(call: Call, request: AddInput) -> Body:
    """Add an action to a sketch."""
    with call.write() as transaction:
        sketch = _active(call, request)
        if strangers := set(request.depends_on).difference(sketch.action_ids):
            raise InvalidInputError(f"dependsOn: {min(strangers)} is not in this sketch.")
        wanted = CreateInput(
            project=sketch.project,
            requires=request.depends_on,
            created_by="sketch",
            **request.model_dump(include={"title", "description", "priority"}),
        )
        made = action_create(call, wanted)
        action = transaction.put(made["action"].changed(sketch_id=sketch.id), minor=True)
        transaction.put(sketch.changed(action_ids=[*sketch.action_ids, action.id]))
        return ok(action=action, edges=made["edges"])


class PromoteInput(SketchInput, ProjectInput):
    pass


@operation(
    "POST /sketches/promote", effect="write", tools=["memory_sketch_promote"], tool_list="all"
)
def sketch_promote(call: Call, request: PromoteInput) -> Body:
    """Keep a sketch's actions as ordinary ones. Use it once the plan is agreed."""
    with call.write() as transaction:
        sketch = _active(call, request)
        actions = _actions(call, sketch)
        for action in actions:
            project = request.project or action.project
            transaction.put(action.changed(sketch_id=None, project=project, updated_at=call.now))
        transaction.put(sketch.changed(status="promoted", promoted_at=call.now))
        return ok(promotedIds=[action.id for action in actions])


@operation("POST /sketches/discard", effect="delete")
def sketch_discard(call: Call, request: SketchInput) -> Body:
    """Throw a sketch away, and forget its actions."""
    with call.write():
        sketch = _active(call, request)
        return ok(discardedCount=_discard(call, sketch, _actions(call, sketch)))


def _discard(call: Call, sketch: Sketch, actions: list[Action]) -> int:
    with call.write() as transaction:
        transaction.put(sketch.changed(status="discarded", discarded_at=call.now))
        erase(call, actions)
    return len(actions)


class ListInput(ProjectInput):
    status: Name | None = Field(None, description="`active`, `promoted` or `discarded`.")


@operation("GET /sketches", effect="read")
def sketch_list(call: Call, request: ListInput) -> Body:
    """List sketches, newest first."""
    query = Query(project=request.project, statuses=[request.status] if request.status else None)
    sketches = call.records.stream(Sketch, query)
    return ok(sketches=[{**it.to_json(), "actionCount": len(it.action_ids)} for it in sketches])


def expired_sketches(call: Call) -> list[Sketch]:
    active = call.records.stream(Sketch, Query(statuses=["active"]))
    return [sketch for sketch in active if sketch.expires_at <= call.now]


def collect(call: Call, sketch: Sketch) -> None:
    """Discard a sketch that has run out. An action that someone has worked on stays."""
    with call.write() as transaction:
        if call.records.get(Sketch, sketch.id) != sketch:
            return
        untouched = []
        for action in _actions(call, sketch):
            if _was_worked_on(call, action):
                transaction.put(action.changed(sketch_id=None), minor=True)
            else:
                untouched.append(action)
        _discard(call, sketch, untouched)


def _was_worked_on(call: Call, action: Action) -> bool:
    first = next((each.record for each in call.records.versions(action)), action)
    is_edited = first.model_dump(include=_WRITTEN) != action.model_dump(include=_WRITTEN)
    return is_edited or action.status in ("active", "done") or bool(action.notes or action.result)


@operation("POST /sketches/gc", effect="delete")
def sketch_collect(call: Call, request: Input) -> Body:
    """Discard the sketches that have run out, and forget those of their actions that nobody has
    worked on. Nothing does this unasked."""
    expired = expired_sketches(call)
    for sketch in expired:
        collect(call, sketch)
    return ok(collected=len(expired))
