"""Anthropic: text."""

from pydantic import BaseModel

from agentmemory.providers.base import Completion, LlmChoice
from agentmemory.providers.http_chat import Usage, post_chat

_ANTHROPIC_VERSION = "2026-10-21"


class _Block(BaseModel):
    type: str
    text: str = ""


class _AnthropicReply(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    usage: Usage = Usage()


class AnthropicLlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        body = {
            "max_tokens": max_tokens,
            "system": instructions,
            "messages": [{"role": "user", "content": material}],
        }
        headers = {"anthropic-version": _ANTHROPIC_VERSION}
        reply = post_chat(self._choice, "v1/messages", headers, body, _AnthropicReply)
        text = "".join(block.text for block in reply.content if block.type == "text")
        tokens = reply.usage.input_tokens + reply.usage.output_tokens
        return Completion(text, tokens, reply.stop_reason == "max_tokens")
