"""Where backups go, and how often."""

from pathlib import Path
from typing import Self

from pydantic import SecretStr, model_validator

from agentmemory.settings.base import SettingsGroup, setting


class BackupSettings(SettingsGroup):
    dataset_repo: str | None = setting(
        None,
        "AGENTMEMORY_DATASET_REPO",
        about="The private HuggingFace dataset to back up to, as `user/name`.",
    )
    hf_token: SecretStr | None = setting(
        None, "HF_TOKEN", about="A HuggingFace token that may write to that dataset."
    )
    hf_endpoint: str | None = setting(
        None, "HF_ENDPOINT", about="The Hub's address, if it is not huggingface.co."
    )
    backup_dir: Path | None = setting(
        None, "AGENTMEMORY_BACKUP_DIR", about="A folder to back up to, in place of a dataset."
    )
    sync_interval: float = setting(
        300,
        "AGENTMEMORY_SYNC_INTERVAL",
        gt=0,
        le=7 * 86400,
        about="Seconds between the sidecar's backups. An unchanged store is not uploaded.",
    )

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if self.dataset_repo and self.backup_dir:
            raise ValueError("set AGENTMEMORY_DATASET_REPO or AGENTMEMORY_BACKUP_DIR, not both")
        return self
