import pytest

from agentmemory.common.errors import AgentMemoryError
from agentmemory.settings import load_settings

CLEAN = "# Settings\nTOKEN_BUDGET=900\nAGENT_ID=Zoë #1\n\nAGENTMEMORY_SECRET='a#b $c'\n"


def load(data_home, content, **variables):
    data_home.mkdir(exist_ok=True)
    (data_home / ".env").write_bytes(content)
    return load_settings({"AGENTMEMORY_HOME": str(data_home), **variables})


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("TOKEN_BUDGET=900", '  export TOKEN_BUDGET = "900"  # tokens').encode(),
        (CLEAN + "PORT=\nAGENTMEMORY_URL=${AGENTMEMORY_URL}").encode(),
    ],
    ids=["clean", "bom", "utf-16", "utf-16-be", "crlf", "cr", "shell", "blank"],
)
def test_however_the_file_was_saved_it_reads_the_same(data_home, content):
    settings = load(data_home, content)
    assert (settings.token_budget, settings.agent_id, settings.port) == (900, "Zoë", 3111)
    assert settings.secret.get_secret_value() == "a#b $c"


def test_the_environment_wins_under_either_name_of_a_setting(data_home):
    settings = load(data_home, b"TOKEN_BUDGET=900\nIII_REST_PORT=1", TOKEN_BUDGET="5", PORT="2")
    assert (settings.token_budget, settings.port) == (5, 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(CLEAN.encode("cp1252"), "UTF-8"), (b"\nSECRET: hunter2", "line 2"), (b'A="open', "line 1")],
)
def test_an_unreadable_file_names_the_cause_and_no_value(data_home, content, cause):
    with pytest.raises(AgentMemoryError, match=cause) as caught:
        load(data_home, content)
    assert "hunter2" not in str(caught.value)
