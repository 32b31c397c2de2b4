"""The HTTP request for text that Anthropic and OpenAI have in common."""

from typing import TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from agentmemory.client.transport import is_loopback_url
from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import REFUSAL_STATUSES, LlmChoice, RefusedTextError

ReplyT = TypeVar("ReplyT", bound=BaseModel)


class Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


def post_chat(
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
