"""The prompt ledger: the caller runs the evaluations, and this keeps and judges their reports."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from agentmemory.common.errors import ConflictError, InvalidInputError, NotFoundError
from agentmemory.core.editing import EditInput
from agentmemory.core.inputs import (
    MAX_BATCH,
    Limit,
    Name,
    ProjectInput,
    QueryText,
    StringList,
    Text,
)
from agentmemory.core.operations import Body, Reply, ok, operation
from agentmemory.core.paging import PageInput, page
from agentmemory.core.workspace import Call
from agentmemory.search.service import find
from agentmemory.store.query import Query, source_tag
from agentmemory.store.record import new_id
from agentmemory.work.prompts.convergence import judge
from agentmemory.work.prompts.records import Prompt, PromptRound, Result, Scenario
from agentmemory.work.verb_tool import verb_tool

_DEFAULT_WINDOW = 2
_ROUNDS_SHOWN = 100

Window = Annotated[
    int, Field(ge=2, le=_ROUNDS_SHOWN, description="How many of the last rounds to judge.")
]


class PromptInput(ProjectInput):
    name: Name = Field(
        validation_alias=AliasChoices("name", "promptId", "prompt_id"),
        description="The prompt's or skill's name.",
    )


class RegisterInput(PromptInput, EditInput):
    description: Text | None = None
    path: Name | None = Field(None, description="The file that holds it.")
    owner: Name | None = None
    clear: list[Literal["description", "path", "owner"]] = Field([], description="What to empty.")
    tags: StringList | None = None


@operation("POST /prompts", effect="write")
def prompt_register(call: Call, request: RegisterInput) -> Reply:
    """Register a prompt or skill (201), or update the details of one of that name (200)."""
    details = request.model_dump(
        include={"description", "path", "owner", "tags"}, exclude_none=True
    ) | dict.fromkeys(request.clear)
    with call.write() as transaction:
        same_place = Query(
            project=request.project or "", include_global=False, tags=[f"prompt:{request.name}"]
        )
        existing = call.records.first(Prompt, same_place)
        if existing:
            request.refuse_if_changed(existing.name, existing.updated_at)
        prompt = existing or Prompt(
            id=new_id("prm", call.now),
            agent_id=call.private_owner,
            name=request.name,
            project=request.project,
            created_at=call.now,
            updated_at=call.now,
        )
        prompt = transaction.put(prompt.changed(**details, updated_at=call.now))
    return Reply(ok(prompt=prompt), 200 if existing else 201)


class RoundInput(PromptInput):
    results: list[Result] = Field(
        min_length=1, max_length=MAX_BATCH, description="One for each scenario that was run."
    )
    scenarios: list[Scenario] = Field(
        [], max_length=MAX_BATCH, description="What each scenario asks for."
    )
    changes: Text | None = Field(None, description="What changed in the prompt since last round.")
    iteration: int | None = Field(None, ge=0, le=10**6, description="Defaults to the next number.")


@operation("POST /prompts/eval", effect="write", status=201)
def prompt_eval(call: Call, request: RoundInput) -> Body:
    """Record one round of evaluation, and return the verdict on the last two."""
    with call.write() as transaction:
        prompt = _prompt(call, request)
        iteration = request.iteration
        if iteration is None:
            iteration = max((each.iteration for each in _rounds(call, prompt, 1)), default=0) + 1
        from_there = Query(tags=[source_tag(prompt.id)], min_rank=iteration, order="lowest")
        if (taken := call.records.first(PromptRound, from_there)) and taken.iteration == iteration:
            raise ConflictError(
                f"iteration {iteration} of {prompt.name} is already recorded as {taken.id}. "
                "Leave iteration out to add the next one."
            )
        recorded = PromptRound(
            id=new_id("rnd", call.now),
            agent_id=prompt.agent_id,
            prompt_id=prompt.id,
            prompt_name=prompt.name,
            project=prompt.project,
            iteration=iteration,
            changes=request.changes,
            scenarios=request.scenarios,
            results=request.results,
            created_at=call.now,
        )
        recorded = transaction.put(recorded)
        transaction.put(prompt.changed(updated_at=call.now), minor=True)
        verdict = judge(_rounds(call, prompt, _DEFAULT_WINDOW), _DEFAULT_WINDOW)
    return ok(round=recorded, verdict=verdict)


class WindowInput(PromptInput):
    window: Window = _DEFAULT_WINDOW


@operation("GET /prompts/convergence", effect="read")
def prompt_convergence(call: Call, request: WindowInput) -> Body:
    """Say whether tuning can stop: in the last rounds every scenario passed, nothing was unclear,
    and the range is within 3 points of accuracy, 10% of mean tool uses and 15% of mean duration."""
    rounds = _rounds(call, _prompt(call, request), request.window)
    return ok(**judge(rounds, request.window).to_json())


@operation("GET /prompts/get", effect="read")
def prompt_get(call: Call, request: WindowInput) -> Body:
    """Return a prompt with its last 100 rounds, oldest first, and the verdict."""
    prompt = _prompt(call, request)
    rounds = _rounds(call, prompt, _ROUNDS_SHOWN)
    return ok(prompt=prompt, rounds=rounds, verdict=judge(rounds, request.window))


class EvidenceInput(PromptInput):
    query: QueryText = Field(description="Words to look for in the rounds.")
    limit: Limit = 10


@operation("GET /prompts/evidence", effect="read")
def prompt_evidence(call: Call, request: EvidenceInput) -> Body:
    """Search a prompt's rounds: their changes, scenarios, outcomes and unclear points."""
    scope = Query(tags=[source_tag(_prompt(call, request).id)])
    hits = find(call, request.query, scope, kinds=[PromptRound], limit=request.limit)
    return ok(
        evidence=[
            {"round": hit.record, "passage": hit.passage(), "score": hit.score} for hit in hits
        ]
    )


class ListInput(PageInput):
    window: Window = _DEFAULT_WINDOW


@operation("GET /prompts", effect="read")
def prompt_list(call: Call, request: ListInput) -> Body:
    """List registered prompts, last tuned first, each with its number of rounds and its verdict."""
    reply = page(call, "prompts", Prompt, request, Query())
    reply["prompts"] = [
        {
            **prompt.to_json(),
            "rounds": call.records.count(PromptRound, Query(tags=[source_tag(prompt.id)])),
            "verdict": judge(_rounds(call, prompt, request.window), request.window),
        }
        for prompt in reply["prompts"]
    ]
    return reply


verb_tool(
    "memory_prompt",
    "Keep a ledger while you tune a prompt or skill. Use `register` once, `eval` after each round "
    "of tests, `evidence` to search earlier rounds before the next change, and `convergence` to "
    "learn whether to stop.",
    {
        "register": prompt_register,
        "eval": prompt_eval,
        "evidence": prompt_evidence,
        "convergence": prompt_convergence,
        "get": prompt_get,
        "list": prompt_list,
    },
)


def _prompt(call: Call, request: PromptInput) -> Prompt:
    """Find a prompt by id or name. The project's own shadows a global one of the same name."""
    if prompt := call.records.get(Prompt, request.name):
        return prompt
    query = Query(project=request.project, tags=[f"prompt:{request.name}"])
    named = call.records.find(Prompt, query)
    candidates = [each for each in named if each.project == request.project] or named
    if not candidates:
        raise NotFoundError(f"name: no prompt is called {request.name!r}. Register it first.")
    if len(projects := {each.project or "" for each in candidates}) > 1:
        raise InvalidInputError(
            f"project is required: {request.name!r} is in {', '.join(sorted(projects))}."
        )
    return candidates[0]


def _rounds(call: Call, prompt: Prompt, last: int) -> list[PromptRound]:
    query = Query(tags=[source_tag(prompt.id)], order="highest", limit=last)
    return call.records.find(PromptRound, query)[::-1]
