"""The HTTP request for text that Anthropic and OpenAI have in common."""

from typing import TypeVar

import httpx2
from pydantic import BaseModel, ValidationError

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import LlmChoice

ReplyT = TypeVar("ReplyT", bound=BaseModel)


class Usage(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    total_tokens: int = 0


def post_chat(
    choice: LlmChoice,
    path: str,
    headers: dict[str, str],
    body: dict[str, object],
    shape: type[ReplyT],
) -> ReplyT:
    endpoint = choice.endpoint
    try:
        response = httpx2.post(
            f"{endpoint.url}/{path}",
            headers=headers | endpoint.headers,
            json={"model": choice.model, **body},
            timeout=choice.timeout,
            trust_env=not endpoint.is_local,
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise endpoint.silence(choice.name, error) from error
    if not response.is_success:
        raise endpoint.refusal(choice.name, response.status_code, response.text)
    try:
        return shape.model_validate_json(response.content)
    except ValidationError as error:
        raise UnavailableError(
            f"{choice.name} answered in an unknown format. Check the base URL."
        ) from error
