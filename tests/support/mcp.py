"""Raw messages to `/mcp`."""


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


def tool(api, name, suffix="", /, **arguments):
    """The text of a tool's result. `suffix` is the URL's query."""
    reply = api.http.post(
        f"/mcp{suffix}", json=message("tools/call", name=name, arguments=arguments)
    )
    return reply.json()["result"]["content"][0]["text"]
