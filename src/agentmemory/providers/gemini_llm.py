"""Text from Gemini."""

import httpx2
from google import genai
from google.genai import errors, types

from agentmemory.common.errors import UnavailableError
from agentmemory.providers.base import Completion, LlmChoice
from agentmemory.search.embedder import REFUSAL_STATUSES, RefusedTextError


class GeminiLlm:
    def __init__(self, choice: LlmChoice) -> None:
        self._choice = choice

    def complete(self, instructions: str, material: str, max_tokens: int) -> Completion:
        choice = self._choice
        options = types.HttpOptions(base_url=choice.base_url, timeout=int(choice.timeout * 1000))
        config = types.GenerateContentConfig(
            system_instruction=instructions,
            response_mime_type="application/json",
            max_output_tokens=max_tokens,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        try:
            with genai.Client(api_key=choice.secret, http_options=options) as client:
                reply = client.models.generate_content(
                    model=choice.model, contents=material, config=config
                )
        except errors.APIError as error:
            kind = RefusedTextError if error.code in REFUSAL_STATUSES else UnavailableError
            raise kind(f"{choice.name} answered {error.code}: {error.message}") from error
        except (httpx2.HTTPError, ValueError) as error:
            raise UnavailableError(f"{choice.name} gave no usable answer: {error}") from error
        usage = reply.usage_metadata
        return Completion(reply.text or "", (usage.total_token_count if usage else 0) or 0)
