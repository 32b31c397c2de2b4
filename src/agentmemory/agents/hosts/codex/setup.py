"""Where Codex keeps its settings, and whether it trusts our hooks."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentmemory.agents.hosts.codex.hook import HOST
from agentmemory.agents.setup.agent import Agent, HookSettings, Obstacle, folder_from
from agentmemory.agents.setup.programs import is_our_hook
from agentmemory.agents.setup.settings_file import SettingsFile

_TRUST = "Open /hooks in Codex and approve ours."


def agent() -> Agent:
    return Agent(
        "codex",
        "Codex",
        _folder(),
        _folder() / "config.toml",
        mcp_key="mcp_servers",
        hooks=HookSettings(HOST, _folder() / "hooks.json", timeout=3),
        obstacles=_obstacles,
    )


def _folder() -> Path:
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def _obstacles(_project: Path) -> Iterator[Obstacle]:
    config, hooks = SettingsFile(_folder() / "config.toml"), SettingsFile(_folder() / "hooks.json")
    if not hooks.is_plain_json:
        yield Obstacle(
            f"Codex ignores {hooks.path}, which has comments or trailing commas.", "Take them out."
        )
    for switch in ("hooks", "codex_hooks"):
        if config.get("features", switch) is False:
            yield Obstacle(
                f"Codex runs no hooks, because `features.{switch}` is off.",
                f"Remove it from {config.path}.",
            )
    skipped = []
    for event, place, fingerprint in _our_hooks(hooks):
        paths = (hooks.path, hooks.path.parent.resolve() / hooks.path.name)
        states = (config.table("hooks", "state", f"{path}:{place}") for path in paths)
        if not any(s.get("trusted_hash") == fingerprint and s.get("enabled", True) for s in states):
            skipped.append(event)
    if skipped:
        events = ", ".join(skipped)
        yield Obstacle(f"Codex skips our hooks until you trust them: {events}.", _TRUST)


def _our_hooks(file: SettingsFile) -> Iterator[tuple[str, str, str]]:
    """Each of our hooks: its event, and the place and hash under which Codex keeps its trust."""
    for event in HOST.readers:
        label = re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()
        match file.get("hooks", event):
            case list(groups):
                for number, group in enumerate(groups):
                    handlers = group.get("hooks") if isinstance(group, dict) else None
                    for position, one in enumerate(handlers if isinstance(handlers, list) else []):
                        if is_our_hook(one):
                            yield event, f"{label}:{number}:{position}", _hash(label, group, one)


def _hash(label: str, group: dict[str, Any], handler: dict[str, Any]) -> str:
    """It covers the whole definition, so a hook that changes must be trusted again."""
    definition = {**group, "event_name": label, "hooks": [{"async": False, **handler}]}
    text = json.dumps(definition, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
