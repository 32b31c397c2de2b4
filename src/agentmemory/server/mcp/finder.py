"""Finds the tools that an agent with a short list asks for."""

from rank_bm25 import BM25Okapi

from agentmemory.core.operations import OPERATIONS, Body, ok
from agentmemory.search.text.analyzer import shared_analyzer
from agentmemory.server.mcp.lists import Tool, describe, find_tool

_MOST_FOUND = 3


def find_tools(query: str | None) -> Body:
    """The best matches with their schemas; with no query or no match, a line on every tool."""
    tools = [
        Tool(each.tools[0], each)
        for each in OPERATIONS.values()
        if each.tools and each.tool_list != "memxcore"
    ]
    if query and (found := _matches(query, tools)):
        listings = [
            {k: v for k, v in describe(tool).items() if k != "annotations"} for tool in found
        ]
        # Words can miss, and a model that sees the names can choose for itself.
        return ok(tools=listings, others=[tool.name for tool in tools if tool not in found])
    return ok(
        tools={name: operation.description.partition(". ")[0] for name, operation in tools},
        next="Pass a tool's name as `query` to see its arguments.",
    )


def _matches(query: str, tools: list[Tool]) -> list[Tool]:
    if (operation := find_tool(query.strip())) and operation.tool_list != "memxcore":
        return [Tool(operation.tools[0], operation)]
    analyzer = shared_analyzer("english")
    # The name counts twice. Its first word is in every name, and so says nothing.
    texts = (f"{name.partition('_')[2]} " * 2 + each.description for name, each in tools)
    index = BM25Okapi([analyzer.index_terms(text.replace("_", " ")) for text in texts])
    scores = index.get_scores(analyzer.query_terms(query.replace("_", " ")))
    ranked = sorted(zip(scores, tools, strict=True), key=lambda pair: -pair[0])
    return [tool for score, tool in ranked[:_MOST_FOUND] if score > 0]
