"""The coding agents that `agentmemory setup` can connect."""

from agentmemory.agents.hosts import mcp_only
from agentmemory.agents.hosts.antigravity import setup as antigravity
from agentmemory.agents.hosts.claude_code import setup as claude_code
from agentmemory.agents.hosts.codex import setup as codex
from agentmemory.agents.hosts.cursor import setup as cursor
from agentmemory.agents.hosts.gemini import setup as gemini
from agentmemory.agents.setup.agent import Agent


def known_agents() -> dict[str, Agent]:
    with_hooks = (claude_code.agent(), codex.agent(), gemini.agent(), cursor.agent())
    return {agent.name: agent for agent in (*with_hooks, *mcp_only.agents(), antigravity.agent())}
