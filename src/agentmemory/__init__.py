"""Persistent memory for coding agents. `Client` and `AgentMemoryError` are the public interface."""

__version__ = "0.2.0"
__all__ = ["AgentMemoryError", "Client"]

# The hook imports this package for every event, so it imports nothing, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentmemory.client.client import Client
    from agentmemory.common.errors import AgentMemoryError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from agentmemory.client import client

        return getattr(client, name)
