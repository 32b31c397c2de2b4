"""The records of a prompt or skill that is being tuned, and of one round of evaluation."""

from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from agentmemory.common.text import one_line
from agentmemory.core.inputs import MAX_BATCH, Name, Text
from agentmemory.store.record import Document, Entry, Model, Record, Timestamp

Remarks = Annotated[
    list[Text],
    Field(max_length=MAX_BATCH),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]


class Prompt(Record):
    kind = "prompt"
    namespace = "mem:prompts"
    shared = True

    name: str
    project: str | None = None
    description: str | None = None
    path: str | None = None
    owner: str | None = None
    tags: list[str] = Field(default_factory=list)
    created_at: Timestamp
    updated_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.updated_at, project=self.project, tags=[f"prompt:{self.name}"])


class Requirement(Model):
    item: Text
    critical: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: Any) -> Any:
        return {"item": data} if isinstance(data, str) else data


class Scenario(Model):
    name: Name
    description: Text | None = None
    requirements: list[Requirement] = Field(default_factory=list, max_length=MAX_BATCH)


class Result(Model):
    scenario: Name
    success: bool
    accuracy: float | None = Field(None, ge=0, le=100, description="From 0 to 100.")
    tool_uses: float | None = Field(None, ge=0, le=1e9)
    duration_ms: float | None = Field(None, ge=0, le=1e12)
    unclear_points: Remarks = Field(
        default_factory=list,
        validation_alias=AliasChoices("unclearPoints", "unclear_points", "unclear"),
        description="What the prompt left unclear.",
    )
    discretion: Remarks = Field(default_factory=list, description="What the agent had to choose.")


class PromptRound(Record):
    kind = "prompt_round"
    namespace = "mem:prompt-rounds"
    shared = True

    prompt_id: str
    prompt_name: str
    project: str | None = None
    iteration: int
    changes: str | None = None
    scenarios: list[Scenario] = Field(default_factory=list)
    results: list[Result]
    created_at: Timestamp

    def not_passed(self) -> list[str]:
        """The scenarios that failed, and those that were declared but never run."""
        run = {result.scenario for result in self.results}
        failed = [result.scenario for result in self.results if not result.success]
        return failed + [each.name for each in self.scenarios if each.name not in run]

    def evidence(self) -> list[str]:
        lines = [f"Changed: {self.changes}"] if self.changes else []
        for result in self.results:
            outcome = "passed" if result.success else "failed"
            accuracy = "" if result.accuracy is None else f", accuracy {result.accuracy:g}"
            lines.append(f"{result.scenario} {outcome}{accuracy}")
            lines += [f"Unclear in {result.scenario}: {each}" for each in result.unclear_points]
            lines += [f"Chose in {result.scenario}: {each}" for each in result.discretion]
        for scenario in self.scenarios:
            needs = [scenario.description, *(each.item for each in scenario.requirements)]
            if any(needs):
                lines.append(f"{scenario.name}: {'; '.join(filter(None, needs))}")
        return lines

    def entry(self) -> Entry:
        return Entry(
            time=self.created_at,
            project=self.project,
            rank=self.iteration,
            sources=[self.prompt_id],
        )

    def document(self) -> Document:
        title = f"Round {self.iteration} of {one_line(self.prompt_name, 60)}"
        return Document(title=title, text="\n".join(self.evidence()), importance=4)
