"""Suggests a multilingual model when the store has text that the present one cannot read."""

from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.workspace import Call
from agentmemory.providers.local import DEFAULT_MODEL, MULTILINGUAL_MODEL
from agentmemory.search.embeddings import Embeddings
from agentmemory.search.index.search_index import TURN_TYPE
from agentmemory.search.index.shard import kinds_by_priority
from agentmemory.search.text import languages
from agentmemory.store.query import Query

# Fewer may be quotations, or texts whose language was mistaken.
_ENOUGH_RECORDS = 10


@health_section("languages")
def _languages_health(call: Call) -> HealthSection:
    embeddings = call.workspace.service(Embeddings)
    if embeddings.embedder:
        only_english = not embeddings.embedder.is_multilingual
    else:
        is_default = call.settings.embedding_model in (None, DEFAULT_MODEL)
        only_english = embeddings.source == "local" and is_default
    if not only_english or _records_in_other_languages(call) < _ENOUGH_RECORDS:
        return HealthSection({"needsMultilingualModel": False})
    message = (
        "Some prompts or memories are not in English, which is all that the embedding model "
        "reads. They are found by their words only, and not from another language."
    )
    model = MULTILINGUAL_MODEL if embeddings.source == "local" else "a multilingual model"
    remedy = f"Set AGENTMEMORY_EMBEDDING_MODEL to {model} and restart the server."
    return HealthSection(
        {"needsMultilingualModel": True}, [HealthProblem(message, remedy, "notice")]
    )


def _records_in_other_languages(call: Call) -> int:
    """Tool output is left out: a project's translations say nothing of what its people write."""
    marks = [mark for mark, language in languages.MARKS.items() if language != languages.ENGLISH]
    saved, captured = kinds_by_priority()
    parts = ((saved, Query()), (captured, Query(types=[TURN_TYPE])))
    return sum(len(call.records.likely(kinds, marks, q, _ENOUGH_RECORDS)) for kinds, q in parts)
