"""Where each vendor is reached and with which key, and what is wrong with that."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from pydantic import SecretStr

from agentmemory.client.transport import is_loopback_url
from agentmemory.common.errors import UnavailableError
from agentmemory.settings import Settings

Vendor = Literal["anthropic", "gemini", "openai"]

# The variables for the key and for the address, and the vendor's own address.
_VENDORS: dict[Vendor, tuple[str, str, str]] = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "gemini": (
        "GEMINI_API_KEY",
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
    ),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com/v1"),
}
# Statuses with which a provider may be refusing one text, not all of them.
_REFUSAL_STATUSES = (400, 413, 422)


class RefusedTextError(UnavailableError):
    """The provider called the request bad, which may be down to one of its texts."""


@dataclass(frozen=True, slots=True)
class Endpoint:
    vendor: Vendor
    key: SecretStr | None
    # None for the vendor's own.
    base_url: str | None

    @property
    def url(self) -> str:
        return (self.base_url or _VENDORS[self.vendor][2]).rstrip("/")

    @property
    def secret(self) -> str:
        return self.key.get_secret_value() if self.key else ""

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.secret}"} if self.secret else {}

    @property
    def is_set_up(self) -> bool:
        # Ollama and its like need no key.
        return bool(self.key or (self.vendor == "openai" and self.base_url))

    @property
    def is_local(self) -> bool:
        return self.host is not None and is_loopback_url(self.url)

    @property
    def host(self) -> str | None:
        """None if the address is not one."""
        try:
            parts = urlsplit(self.url)
            is_usable = parts.scheme in ("http", "https") and parts.port != 0
        except ValueError:
            return None
        return parts.hostname if is_usable and len(self.url.split()) == 1 else None

    def problem(self) -> str | None:
        """What can be seen to be wrong without a request."""
        key_variable, url_variable, example = _VENDORS[self.vendor]
        if not self.is_set_up:
            local = f", or {url_variable} for a local server" if self.vendor == "openai" else ""
            return f"Set {key_variable}{local}."
        if self.host is None:
            return f"{url_variable} is not an address. Write it like {example}."
        if not all("!" <= character <= "~" for character in self.secret):
            return f"{key_variable} holds a space or a character that no key has. Copy it again."
        return None

    def checked(self) -> "Endpoint":
        if problem := self.problem():
            raise UnavailableError(problem)
        return self

    def silence(self, name: str, error: Exception) -> UnavailableError:
        advice = f" Check {_VENDORS[self.vendor][1]}." if self.base_url else ""
        return UnavailableError(f"{name} did not answer: {str(error).rstrip('.')}.{advice}")

    def refusal(self, name: str, status: int, detail: str) -> UnavailableError:
        """The error for a failed request, with the setting that is most likely at fault."""
        key_variable, url_variable, _ = _VENDORS[self.vendor]
        # A provider may quote the key that it refuses.
        detail = " ".join((detail.replace(self.secret, "…") if self.key else detail).split())[:200]
        # Gemini answers a wrong key with 400.
        if status in (401, 403) or (status == 400 and "api key" in detail.lower()):
            return UnavailableError(f"{name} refused {key_variable} with {status}: {detail}")
        if status == 404 and self.base_url:
            detail += f" Check {url_variable} and the model's name."
        kind = RefusedTextError if status in _REFUSAL_STATUSES else UnavailableError
        return kind(f"{name} answered {status}: {detail}")


def endpoint(settings: Settings, vendor: Vendor) -> Endpoint:
    key, base_url = {
        "anthropic": (settings.anthropic_api_key, settings.anthropic_base_url),
        "gemini": (settings.gemini_api_key, settings.gemini_base_url),
        "openai": (settings.openai_api_key, settings.openai_base_url),
    }[vendor]
    return Endpoint(vendor, key, base_url)
