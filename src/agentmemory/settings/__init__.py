"""Every setting, read from the environment and the data folder's `.env`."""

import os
from collections.abc import Mapping

from pydantic import ValidationError

from agentmemory.common.errors import SettingsError
from agentmemory.common.home import data_home, environment
from agentmemory.settings.backup import BackupSettings
from agentmemory.settings.capture import CaptureSettings
from agentmemory.settings.hooks import HookSettings
from agentmemory.settings.knowledge import KnowledgeSettings
from agentmemory.settings.node import NodeSettings
from agentmemory.settings.providers import ProviderSettings
from agentmemory.settings.search import SearchSettings
from agentmemory.settings.server import ServerSettings


class Settings(
    ServerSettings,
    CaptureSettings,
    HookSettings,
    SearchSettings,
    ProviderSettings,
    KnowledgeSettings,
    BackupSettings,
    NodeSettings,
):
    pass


def load_settings(variables: Mapping[str, str] = os.environ) -> Settings:
    values = {name: value.strip() for name, value in environment(variables).items()}
    try:
        return Settings.model_validate(values | {"AGENTMEMORY_HOME": data_home(variables)})
    except ValidationError as error:
        problem = error.errors()[0]
        message = problem["msg"].removeprefix("Value error, ")
        name = f" {problem['loc'][0]}" if problem["loc"] else ""
        raise SettingsError(f"Bad setting{name}: {message}.") from error
