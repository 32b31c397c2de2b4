"""The coding agents that `agentmemory setup` can connect."""

from agentmemory.agents.hosts import mcp_only
from agentmemory.agents.hosts.antigravity import setup as antigravity
from agentmemory.agents.hosts.claude_code import setup as claude_code
from agentmemory.agents.hosts.codex import setup as codex
from agentmemory.agents.hosts.copilot import setup as copilot
from agentmemory.agents.hosts.cursor import setup as cursor
from agentmemory.agents.hosts.gemini import setup as gemini
from agentmemory.agents.hosts.opencode import setup as opencode
from agentmemory.agents.setup.agent import Agent


def known_agents() -> dict[str, Agent]:
    with_hooks = [each.agent() for each in (claude_code, codex, gemini, cursor, opencode, copilot)]
    return {agent.name: agent for agent in (*with_hooks, *mcp_only.agents(), antigravity.agent())}
