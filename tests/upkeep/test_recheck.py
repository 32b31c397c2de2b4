import pytest

from agentmemory.common.redaction import scan, structures
from agentmemory.common.tool_calls import exclusions
from agentmemory.upkeep import recheck
from tests.support.commands import cli  # noqa: F401
from tests.support.everything import files_holding
from tests.support.needs import eventually

# In lower case, as the keyword index holds them.
SECRETS = ("bluetigerlamp", "earlierwombat9", "diagnosisword", "envfileword", "pairedword7")


@pytest.fixture
def old_store(api, monkeypatch):
    """A store written under rules that found nothing."""
    with monkeypatch.context() as patch:
        patch.setattr(structures, "find_spans", lambda text: [])
        patch.setattr(structures, "_found_clean", set())
        patch.setattr(structures, "is_secret", lambda *_: False)
        patch.setattr(scan, "_hints_in", lambda text: set())
        patch.setattr(exclusions, "DEFAULT_EXCLUDED_PATHS", ())
        api.remember("The shop's settings:\npassword: bluetigerlamp")
        api.remember("Nothing to hide")
        for content in ("db_pw: earlierwombat9", "moved to the vault"):
            api.post("/slot", label="notes", content=content)
        api.observe({"prompt": "Fix the deploy"}, hook="prompt_submit")
        lines = ["+<private>", "+my diagnosisword", "+</private>"]
        edit = {"tool_name": "Edit", "tool_input": {"file_path": "notes.md"}}
        api.observe(edit | {"tool_output": {"structuredPatch": [{"lines": lines}]}})
        api.run_command("cat .env*", "GREETING=envfileword")
        failure = {"tool_name": "Bash", "tool_input": {"command": "make deploy"}}
        error = "- name: DB_PASSWORD\n  value: pairedword7\nError: pairedword7 was refused"
        api.observe(failure | {"error": error}, hook="post_tool_failure")
        api.advance(seconds=2)
        api.post("/session/end", sessionId="s1")
        api.run_jobs()
    assert all(files_holding(api.home, secret) for secret in SECRETS)
    return api


def left_in(home):
    return [secret for secret in SECRETS if files_holding(home, secret)]


def test_the_command_clears_records_versions_summaries_and_indexes(old_store, cli):  # noqa: F811
    assert "Would mask secrets in" in cli("redact", "--dry-run")
    assert left_in(old_store.home) == list(SECRETS)

    assert "Masked secrets in" in cli("redact")

    assert left_in(old_store.home) == []
    assert old_store.search("bluetigerlamp") == []
    assert old_store.search("settings")[0]["narrative"].endswith("password: [REDACTED_SECRET]")
    exported = str(old_store.get("/export"))
    assert all(kept in exported for kept in ("Nothing to hide", "db_pw: ", "was refused"))
    assert "No stored record" in cli("redact")


def test_the_job_works_in_steps_and_goes_on_after_a_restart(old_store, make_api, monkeypatch):
    monkeypatch.setattr(recheck, "_BATCH", 2)
    monkeypatch.setattr(recheck, "_WORK_SECONDS", 0)
    old_store.workspace.service(recheck.Recheck).start()
    old_store.run_jobs()
    assert old_store.get("/health")["redaction"] == {"checked": False, "masked": 1}
    old_store.close()

    api = make_api()
    for _ in range(20):
        api.advance(minutes=1)
        api.run_jobs()
    assert api.get("/health")["redaction"]["checked"]
    assert left_in(api.home) == []


def test_a_server_checks_an_older_store_by_itself(old_store, start_server):
    old_store.close()
    server = start_server()
    eventually(lambda: server.get("/health")["redaction"]["checked"])
    assert not any(secret in str(server.get("/export")) for secret in SECRETS)


@pytest.mark.sqlite_only
def test_a_copy_that_still_holds_them_is_named(old_store):
    (old_store.home / "agentmemory.db.before-restore").touch()
    assert old_store.post("/redact")["copies"] == ["agentmemory.db.before-restore"]
    assert "before-restore" in old_store.get("/health")["problems"][0]["message"]


def test_a_project_and_session_named_like_a_secret_are_found_again(api):
    name = "sk-billing2service4x7"
    api.run_command("make invoices", project=name, session=name)
    api.remember("Invoices are in euros", project=name)
    assert api.post("/redact")["masked"] == 0
    assert len(api.search("invoices", project=name)) == 2
    assert api.get("/observations", sessionId=name)["total"] == 1
