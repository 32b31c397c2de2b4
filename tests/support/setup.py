"""Runs setup's edits in the test's own home, for an installation that need not exist."""

import json

from agentmemory.agents.known import known_agents
from agentmemory.agents.setup.entries import Choices, plan
from agentmemory.agents.setup.programs import Programs

PROGRAMS = Programs(("/opt/my tools/agentmemory",), ("/opt/my tools/agentmemory-hook",))


def set_up(name, programs=PROGRAMS, **choices):
    """Connect an agent, or with no `programs` disconnect it. Returns the agent."""
    agent = known_agents()[name]
    for file in plan(agent, programs, Choices(**choices)):
        file.save()
    return agent


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def read(path):
    return json.loads(path.read_bytes())
