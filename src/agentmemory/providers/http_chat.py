"""Text from Anthropic, and from OpenAI or a compatible endpoint such as Ollama."""

from typing import TypeVar

import httpx2
from pydantic import BaseModel, Field, ValidationError

from agentmemory.client.transport import is_loopback_url
from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import Completion, LlmChoice
from agentmemory.search.embedder import REFUSAL_STATUSES, RefusedTextError

_ANTHROPIC_URL = "https://api.anthropic.com"
_ANTHROPIC_VERSION = "2026-10-21"
_OPENAI_URL = "https://api.openai.com/v1"

ReplyT = TypeVar("ReplyT", bound=BaseModel)


class _Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


class _Block(BaseModel):
    type: str
    text: str = ""


class _AnthropicReply(BaseModel):
    content: list[_Block]
    usage: _Usage = _Usage()


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message


class _OpenAIReply(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class AnthropicLlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        body = {
            "max_tokens": max_tokens,
            "system": instructions,
            "messages": [{"role": "user", "content": material}],
        }
        url = f"{(self._choice.base_url or _ANTHROPIC_URL).rstrip('/')}/v1/messages"
        headers = {"anthropic-version": _ANTHROPIC_VERSION}
        reply = _post(self._choice, url, headers, body, _AnthropicReply)
        text = "".join(block.text for block in reply.content if block.type == "text")
        return Completion(text, reply.usage.input_tokens + reply.usage.output_tokens)


class OpenAILlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        base = (self._choice.base_url or _OPENAI_URL).rstrip("/")
        # OpenAI's newer models refuse the old field, and Ollama knows only that one.
        openai_model = base == _OPENAI_URL or self._choice.model.startswith(("gpt-5", "gpt-6"))
        body = {
            "max_completion_tokens" if openai_model else "max_tokens": max_tokens,
            "response_format": {"type": "json_object"},
            "messages": [
                {"role": "system", "content": instructions},
                {"role": "user", "content": material},
            ],
        }
        reply = _post(self._choice, f"{base}/chat/completions", {}, body, _OpenAIReply)
        tokens = reply.usage.total_tokens if reply.usage else 0
        return Completion(reply.choices[0].message.content or "", tokens)


def _post(
    choice: LlmChoice,
    url: str,
    headers: dict[str, str],
    body: dict[str, object],
    shape: type[ReplyT],
) -> ReplyT:
    if choice.secret:
        headers = {**headers, "Authorization": f"Bearer {choice.secret}"}
    try:
        response = httpx2.post(
            url,
            headers=headers,
            json={"model": choice.model, **body},
            timeout=choice.timeout,
            trust_env=not is_loopback_url(url),
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise UnavailableError(f"{choice.name} did not answer: {error}") from error
    if not response.is_success:
        detail = " ".join(response.text.split())[:200]
        kind = RefusedTextError if response.status_code in REFUSAL_STATUSES else UnavailableError
        raise kind(f"{choice.name} answered {response.status_code}: {detail}")
    try:
        return shape.model_validate_json(response.content)
    except ValidationError as error:
        raise UnavailableError(
            f"{choice.name} answered in an unknown format. Check the base URL."
        ) from error
