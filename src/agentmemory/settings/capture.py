"""What is captured, and for how long a session stays open."""

from agentmemory.settings.base import SettingsGroup, setting


class CaptureSettings(SettingsGroup):
    max_obs_per_session: int = setting(
        500,
        "MAX_OBS_PER_SESSION",
        ge=1,
        about="Past this many, a session's oldest minor observations move to the archival tier.",
    )
    session_idle_minutes: int = setting(
        60,
        "AGENTMEMORY_SESSION_IDLE_MINUTES",
        ge=1,
        le=525_600,
        about="A session with no event for this long is closed and summarised.",
    )
