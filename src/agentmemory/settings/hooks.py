"""What the hook injects, and how it reaches the server."""

import re

from pydantic import SecretStr, field_validator

from agentmemory.common.home import HEADER_LINE
from agentmemory.settings.base import SettingsGroup, setting


class HookSettings(SettingsGroup):
    inject_context: bool = setting(
        True,
        "AGENTMEMORY_INJECT_CONTEXT",
        about="Give the agent the project's context when a session or a subagent starts, "
        "and after compaction.",
    )
    inject_prompt: bool = setting(
        True,
        "AGENTMEMORY_INJECT_PROMPT",
        about="Give the agent a task's likely files, and the saved records that match a prompt.",
    )
    inject_fixes: bool = setting(
        True,
        "AGENTMEMORY_INJECT_FIXES",
        about="When a failure recurs, tell the agent what fixed it last time.",
    )
    inject_files: bool = setting(
        True,
        "AGENTMEMORY_INJECT_FILES",
        about="When the agent first reads a file, give it the saved records about that file.",
    )
    enforce_rules: bool = setting(
        True,
        "AGENTMEMORY_ENFORCE_RULES",
        about="Stop a call that breaks a saved prohibition, once. `agentmemory rules` lists them.",
    )
    exclude_paths: str = setting(
        "",
        "AGENTMEMORY_EXCLUDE_PATHS",
        about="More files and folders whose contents are never captured, as comma-separated "
        "patterns. `!pattern` allows one that is excluded by default.",
    )
    project_name: str | None = setting(
        None,
        "AGENTMEMORY_PROJECT_NAME",
        about="The project that clients use, whatever their working folder.",
    )
    hook_timeout: float = setting(
        1.2,
        "AGENTMEMORY_HOOK_TIMEOUT",
        about="The seconds that the hook waits for the server before it spools the event. Raise it "
        "for a distant server. Agents stop a hook themselves after 3 to 5 seconds.",
        gt=0,
        le=60,
    )
    autostart: bool = setting(
        False,
        "AGENTMEMORY_AUTOSTART",
        about="Let the hook and `agentmemory mcp` start the local server when it is down.",
    )
    extra_header: SecretStr | None = setting(
        None,
        "AGENTMEMORY_EXTRA_HEADER",
        about="One more header that clients send, as `Name: value`. A private Space needs "
        "`X-HF-Authorization: Bearer hf_...`.",
    )

    @field_validator("extra_header")
    @classmethod
    def _is_a_header(cls, value: SecretStr | None) -> SecretStr | None:
        if value and not re.fullmatch(HEADER_LINE, value.get_secret_value()):
            raise ValueError("write it as `Name: value`")
        return value
