"""Categories that the user defines. A memory carries its category among its concepts."""

from typing import Annotated

from pydantic import AliasChoices, Field, StringConstraints

from agentmemory.common.errors import NotFoundError
from agentmemory.core.inputs import Input, Name
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call
from agentmemory.knowledge.memories.records import Memory, MemoryType, concept_tag
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.record import Entry, Record, Timestamp, short_hash

_READ = 2000
_LEAST_SHARED_TERMS = 2

CategoryName = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=80)
]


class Category(Record):
    kind = "category"
    namespace = "mem:categories"
    shared = True

    name: str
    description: str | None = None
    # The type of its memories, which sets how fast they fade.
    type: MemoryType | None = None
    created_at: Timestamp
    updated_at: Timestamp

    def entry(self) -> Entry:
        return Entry(time=self.created_at, type=self.name)


class NameInput(Input):
    name: CategoryName = Field(validation_alias=AliasChoices("name", "id"))


class CategoryInput(NameInput):
    description: Name | None = Field(
        None, description="A memory that has two of its words is put in the category."
    )
    type: MemoryType | None = Field(None, description="The type of its memories.")


@operation("POST /categories", effect="write")
def category_set(call: Call, request: CategoryInput) -> Body:
    """Define a category of memories, or replace its definition."""
    category = Category(
        id=f"cat_{short_hash(request.name, call.private_owner)}",
        agent_id=call.private_owner,
        created_at=call.now,
        updated_at=call.now,
        **request.model_dump(exclude={"agent_id"}),
    )
    with call.write() as transaction:
        return ok(category=transaction.put(category))


@operation("GET /categories", effect="read")
def category_list(call: Call, request: Input) -> Body:
    """List the categories that were defined, each with its number of memories."""
    categories = []
    for each in call.records.find(Category, Query(order="oldest")):
        members = Query(tags=[concept_tag(each.name)], states=SEARCHABLE)
        categories.append({**each.to_json(), "memories": call.records.count(Memory, members)})
    return ok(categories=categories, total=len(categories))


@operation("POST /categories/remove", effect="delete")
def category_remove(call: Call, request: NameInput) -> Body:
    """Remove a category's definition. Its memories stay as they are."""
    with call.write() as transaction:
        category = call.records.first(Category, Query(types=[request.name]))
        if category is None:
            raise NotFoundError(f"No category is named {request.name!r}. List them to find it.")
        transaction.delete(category)
    return ok(removed=category.name)


def category_for(call: Call, content: str, named: str | None) -> Category | None:
    """The named one's definition, or else the one whose description fits clearly best."""
    if named:
        return call.records.first(Category, Query(types=[named]))
    categories = call.records.find(Category)
    if not categories:
        return None
    terms_of = shared_analyzer(call.settings.language).query_terms
    terms = set(terms_of(content[:_READ]))
    fits = [len(terms.intersection(terms_of(each.description or ""))) for each in categories]
    best = max(fits)
    is_clear = best >= _LEAST_SHARED_TERMS and fits.count(best) == 1
    return categories[fits.index(best)] if is_clear else None
