"""Where the server listens, who may call it, and how much it accepts."""

from pathlib import Path
from typing import Literal, Self

from pydantic import SecretStr, field_validator, model_validator

from agentmemory.settings.base import CommaSeparated, SettingsGroup, setting


class ServerSettings(SettingsGroup):
    home: Path = setting(
        Path("~/.agentmemory"),
        "AGENTMEMORY_HOME",
        about="The data folder. Read from the environment only, since it holds `.env`.",
    )
    database_url: SecretStr | None = setting(
        None,
        "AGENTMEMORY_DATABASE_URL",
        about="A PostgreSQL database for servers to share, in place of the data folder's files.",
    )
    host: str = setting("127.0.0.1", "AGENTMEMORY_HOST", about="The address to listen on.")
    port: int = setting(3111, "III_REST_PORT", "PORT", ge=0, le=65535, about="The port to use.")
    url: str | None = setting(
        None,
        "AGENTMEMORY_URL",
        about="Where clients connect. Without it they use this machine's server.",
        pattern=r"^https?://[^\s/]+",
    )
    secret: SecretStr | None = setting(
        None, "AGENTMEMORY_SECRET", about="When set, requests need it as a Bearer token."
    )
    allow_open: bool = setting(
        False,
        "AGENTMEMORY_ALLOW_OPEN",
        about="Listen beyond loopback with no secret. Anyone who reaches the port can then read.",
    )
    allowed_hosts: CommaSeparated = setting(
        (),
        "AGENTMEMORY_ALLOWED_HOSTS",
        about="Host names the server answers to besides loopback, comma-separated; `*` for any.",
    )
    allowed_origins: CommaSeparated = setting(
        (),
        "AGENTMEMORY_ALLOWED_ORIGINS",
        about="Web origins that may call the API besides the server's own, comma-separated.",
    )
    space_host: str | None = setting(
        None, "SPACE_HOST", about="Set by a HuggingFace Space; becomes an allowed host."
    )
    tenant: str | None = setting(
        None, "AGENTMEMORY_TENANT", about="The tenant that clients on this machine use."
    )
    agent_id: str | None = setting(
        None, "AGENT_ID", about="The agent that requests belong to when they name none."
    )
    agent_scope: Literal["shared", "isolated"] = setting(
        "shared",
        "AGENTMEMORY_AGENT_SCOPE",
        about="`isolated` shows each agent only its own records.",
    )
    tools: Literal["lean", "core", "standard", "all", "memxcore"] = setting(
        "standard",
        "AGENTMEMORY_TOOLS",
        about="Which MCP tools are listed to a client that chooses no list. "
        "Every tool can be called under each.",
    )
    update_url: str | None = setting(
        None,
        "AGENTMEMORY_UPDATE_URL",
        about="Where `agentmemory doctor --check-updates` asks for the latest version. "
        "Nothing else calls it.",
    )
    token_budget: int = setting(
        2000, "TOKEN_BUDGET", ge=1, about="The most tokens a compiled context may take."
    )
    max_body_mb: int = setting(
        32, "AGENTMEMORY_MAX_BODY_MB", ge=1, about="The largest request body, imports aside."
    )
    max_streams: int = setting(
        16, "AGENTMEMORY_MAX_STREAMS", ge=1, le=256, about="How many live streams may be open."
    )
    observation_retention_days: int | None = setting(
        None,
        "AGENTMEMORY_OBSERVATION_RETENTION_DAYS",
        ge=1,
        le=36500,
        about="Delete observations older than this. Summaries and memories stay.",
    )
    audit_retention_days: int | None = setting(
        None,
        "AGENTMEMORY_AUDIT_RETENTION_DAYS",
        ge=1,
        le=36500,
        about="Delete audit entries older than this.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = setting(
        "info", "AGENTMEMORY_LOG_LEVEL", about="How much the server logs."
    )

    @field_validator("database_url")
    @classmethod
    def _is_postgresql(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("write postgresql://user:password@host/name, or unset it for SQLite")
        return url

    @model_validator(mode="after")
    def _isolation_needs_an_agent(self) -> Self:
        if self.agent_scope == "isolated" and not self.agent_id:
            raise ValueError("AGENTMEMORY_AGENT_SCOPE=isolated needs AGENT_ID; set it too")
        return self
