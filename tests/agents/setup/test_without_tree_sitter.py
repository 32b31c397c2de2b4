import json
import sys

import pytest

from agentmemory.agents.setup.settings_file import SettingsFile
from agentmemory.common.errors import InvalidInputError


def test_plain_json_is_edited_and_a_file_with_comments_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    path = tmp_path / "settings.json"
    path.write_text('{"theme": "dark"}')
    settings = SettingsFile(path)
    settings.put(("hooks",), {"Stop": 1})
    settings.save()
    assert json.loads(path.read_text()) == {"theme": "dark", "hooks": {"Stop": 1}}

    path.write_text("{} // mine")
    with pytest.raises(InvalidInputError, match="left alone"):
        SettingsFile(path)
