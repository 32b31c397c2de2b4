"""Which LLM features are on, what they spend, and whether they work."""

import logging

from agentmemory import __version__
from agentmemory.common.errors import UnavailableError
from agentmemory.core.extension_points import health_section
from agentmemory.core.health import HealthProblem, HealthSection
from agentmemory.core.inputs import Input
from agentmemory.core.jobs import job
from agentmemory.core.operations import Body, operation
from agentmemory.core.workspace import Call, Service
from agentmemory.providers.choice import choose_llm
from agentmemory.settings import Settings
from agentmemory.store.record import Model
from agentmemory.upkeep.llm.gateway import CapReachedError, ask, spend_today

log = logging.getLogger(__name__)

# By setting: its variable, its label, and the tabs that it affects.
_FLAGS = {
    "auto_compress": ("AGENTMEMORY_AUTO_COMPRESS", "LLM compression", ["Timeline", "Sessions"]),
    "consolidation_enabled": ("CONSOLIDATION_ENABLED", "LLM consolidation", ["Context"]),
    "graph_extraction_enabled": ("GRAPH_EXTRACTION_ENABLED", "LLM graph extraction", ["Entities"]),
    "search_judge": ("AGENTMEMORY_SEARCH_JUDGE", "LLM relevance judgment", ["Search"]),
}
_MATERIAL = {
    "auto_compress": "the start of each tool call's input and output",
    "consolidation_enabled": "each session's prompts, commands and file names",
    "graph_extraction_enabled": "saved memories",
    "search_judge": "each query, excerpts of its hits and the latest saved records",
}
_SET_A_KEY = "Set ANTHROPIC_API_KEY, GEMINI_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL."


def material_sent(settings: Settings) -> list[str]:
    """What the features that are on show to the model."""
    return [material for name, material in _MATERIAL.items() if getattr(settings, name)]


class LlmCheck(Service):
    """Says at start what is wrong with the LLM's settings, long before the first call would."""

    def start(self) -> None:
        if material_sent(self.workspace.settings):
            with self.workspace.store.write("check_llm", "system", durable=False) as transaction:
                transaction.enqueue(check_llm.__name__)


@job(lane="llm")
def check_llm(call: Call, key: str) -> None:
    """The call costs a few tokens, and holds nothing of the user's."""
    if not material_sent(call.settings):
        return
    try:
        ask(call, "check", "Reply as {}.", None, Model)
    except UnavailableError as error:
        log.warning("The LLM cannot be used: %s", error)
    except CapReachedError:
        log.info("The LLM was not checked, since today's tokens are spent.")


@health_section("llm")
def _llm(call: Call) -> HealthSection:
    choice, spend = choose_llm(call.settings), spend_today(call)
    on = [flag[0] for name, flag in _FLAGS.items() if getattr(call.settings, name)]
    data = {
        "model": choice and choice.name,
        "features": on,
        "dailyTokens": call.settings.llm_daily_tokens,
        **spend.to_json(),
    }
    problems = []
    if on and choice is None:
        problems.append(HealthProblem(f"{on[0]} is on, but no LLM is set up.", _SET_A_KEY))
    if on and choice and (problem := choice.endpoint.problem()):
        problems.append(HealthProblem(f"The LLM cannot be used. {problem}", "Then restart."))
    elif on and spend.failures_in_a_row:
        message = f"{spend.failures_in_a_row} LLM calls failed in a row. {spend.last_error}"
        remedy = "Nothing is lost meanwhile. Check the key and AGENTMEMORY_LLM_MODEL."
        problems.append(HealthProblem(message, remedy))
    if on and spend.cap_reached:
        message = f"LLM work is paused for today, after {spend.tokens} tokens."
        problems.append(
            HealthProblem(message, "Raise AGENTMEMORY_LLM_DAILY_TOKENS, or wait.", "notice")
        )
    return HealthSection(data, problems)


@operation("GET /config/flags", effect="read")
def config_flags(call: Call, request: Input) -> Body:
    """List the features that need an LLM, and whether each is on."""
    flags = [
        {
            "key": variable,
            "label": label,
            "enabled": getattr(call.settings, name),
            "default": False,
            "affects": affects,
            "needsLlm": True,
            "description": Settings.model_fields[name].description,
            "enableHow": f"Set {variable}=true and a provider's API key, then restart.",
            "docsHref": "docs/llm.md",
        }
        for name, (variable, label, affects) in _FLAGS.items()
    ]
    return {
        "version": __version__,
        "provider": "llm" if choose_llm(call.settings) else "noop",
        "embeddingProvider": "none" if call.settings.embeddings == "off" else "embeddings",
        "flags": flags,
    }
