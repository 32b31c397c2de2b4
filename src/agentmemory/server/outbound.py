"""What leaves this machine, and where to. It is said at start, and in health."""

import logging

from agentmemory.common.home import DEFAULT_TENANT
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthSection
from agentmemory.core.workspace import Call, Service, Workspace
from agentmemory.providers.choice import choose_llm
from agentmemory.providers.endpoints import Endpoint, endpoint
from agentmemory.search.embeddings import Embeddings
from agentmemory.upkeep.llm.status import material_sent

log = logging.getLogger(__name__)

_UNUSED_KEY = (
    "A Gemini key in the environment is not used for search. To send records and queries to "
    "Gemini in place of the local model, set AGENTMEMORY_EMBEDDINGS=gemini."
)


class Announcement(Service):
    def start(self) -> None:
        if self.workspace.tenant != DEFAULT_TENANT:
            return
        for each in _destinations(self.workspace):
            log.info("Sending to %s for %s: %s.", each["host"], each["purpose"], each["what"])
        if _has_unused_key(self.workspace):
            log.info(_UNUSED_KEY)


@health_section("outbound")
def _outbound(call: Call) -> HealthSection:
    note = {"note": _UNUSED_KEY} if _has_unused_key(call.workspace) else {}
    return HealthSection({"destinations": _destinations(call.workspace), **note})


def _destinations(workspace: Workspace) -> list[dict[str, str]]:
    settings, source = workspace.settings, workspace.service(Embeddings).source
    sent: list[tuple[str | None, str, str]] = []
    if source in ("gemini", "openai"):
        what = "the start of every record, and every query"
        sent.append((_remote_host(endpoint(settings, source)), "search", what))
    if (choice := choose_llm(settings)) and (material := material_sent(settings)):
        sent.append((_remote_host(choice.endpoint), "the LLM", "; ".join(material)))
    if settings.dataset_repo:
        hub = (settings.hf_endpoint or "huggingface.co").rpartition("://")[2].partition("/")[0]
        sent.append((hub.rpartition("@")[2], "backups", "the whole database"))
    return [{"host": host, "purpose": why, "what": what} for host, why, what in sent if host]


def _remote_host(server: Endpoint) -> str | None:
    return None if server.problem() or server.is_local else server.host


def _has_unused_key(workspace: Workspace) -> bool:
    settings = workspace.settings
    is_local = workspace.service(Embeddings).source == "local"
    return is_local and settings.embeddings == "auto" and settings.gemini_api_key is not None
