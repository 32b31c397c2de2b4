import pytest

from tests.support.commands import cli  # noqa: F401

ROUTES = {
    "memory_debug": {
        **{verb: f"POST /debug/{verb}" for verb in ("start", "hypothesis", "evidence")},
        **{verb: f"POST /debug/{verb}" for verb in ("reject", "confirm", "end")},
        "get": "GET /debug/get",
        "list": "GET /debug",
    },
    "memory_handoff": {
        "brief": "POST /handoff",
        "save": "POST /working-memory",
        "load": "GET /working-memory",
        "claim": "POST /leases/acquire",
        "renew": "POST /leases/renew",
        "release": "POST /leases/release",
        "history": "GET /actions/get",
    },
    "memory_decision": {
        "record": "POST /decisions",
        "list": "GET /decisions",
        "retro": "GET /retro",
        "open_loops": "GET /open-loops",
    },
    "memory_prompt": {
        "register": "POST /prompts",
        "eval": "POST /prompts/eval",
        "evidence": "GET /prompts/evidence",
        "convergence": "GET /prompts/convergence",
        "get": "GET /prompts/get",
        "list": "GET /prompts",
    },
}


class Feature:
    """Calls a feature's verbs through its REST routes or through its one tool."""

    def __init__(self, api, tool, surface):
        self.api, self.tool, self.surface = api, tool, surface

    def __call__(self, verb, **fields):
        if self.surface == "mcp":
            return self.api.tool(self.tool, operation=verb, **fields)
        return self.api.send(*ROUTES[self.tool][verb].split(), fields)

    def refuses(self, status, verb, **fields):
        """Return the error's text, having checked that nothing was written."""
        before = self.api.get("/audit", limit=1)
        if self.surface == "mcp":
            arguments = {"operation": verb, **fields}
            result = self.api.post("/mcp/call", name=self.tool, arguments=arguments)
            assert result.get("isError"), result
            message = result["content"][0]["text"]
        else:
            message = self.api.send(*ROUTES[self.tool][verb].split(), fields, status)["error"]
        assert self.api.get("/audit", limit=1) == before
        return message


@pytest.fixture(params=["rest", "mcp"])
def feature(request, api):
    return lambda tool: Feature(api, tool, request.param)
