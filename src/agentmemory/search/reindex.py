"""Rebuilding the indexes: on request, and when the analyzer has changed."""

from agentmemory.core.inputs import Input
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, ok, operation
from agentmemory.core.workspace import Call, Service
from agentmemory.search.text import analyzer
from agentmemory.settings import Settings

_ANALYZER_KEY = "keyword_language"


@operation("POST /reindex", effect="write")
def reindex(call: Call, request: Input) -> Body:
    """Rebuild the catalog and the keyword index from the stored records."""
    result = call.workspace.store.rebuild_indexes()
    return ok(
        indexed=result.indexed, skipped=len(result.unreadable), skippedKeys=result.unreadable[:20]
    )


class KeywordUpgrade(Service):
    """Has the keywords made again if other rules made them, as they would not match queries."""

    def start(self) -> None:
        store, rules = self.workspace.store, _rules(self.workspace.settings)
        if store.meta(_ANALYZER_KEY) == rules:
            return
        if not store.records.last_seq():
            store.set_meta(_ANALYZER_KEY, rules)
            return
        with store.write("change_language", "system", durable=False) as transaction:
            transaction.enqueue("change_language")


@job()
def change_language(call: Call, key: str) -> None:
    call.workspace.store.rebuild_indexes()
    call.workspace.store.set_meta(_ANALYZER_KEY, _rules(call.settings))


def _rules(settings: Settings) -> str:
    return f"{settings.language}:{analyzer.VERSION}"
