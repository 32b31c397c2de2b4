"""What people get wrong at the command line, and what they are told."""

import json
import socket

import click
import pytest

from agentmemory.cli.main import cli as agentmemory
from tests.support.server import run_cli


def groups(group):
    yield group
    context = click.Context(group)
    for name in group.list_commands(context):
        if isinstance(command := group.get_command(context, name), click.Group):
            yield from groups(command)


def transcript(path, encoding="utf-8"):
    call = {"type": "tool_use", "id": "t1", "name": "Read", "input": {"file_path": "pay/rates.csv"}}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "wombat9"}
    turns = [("user", "Read the rates, 部署"), ("assistant", [call]), ("user", [result])]
    lines = (
        {"type": role, "sessionId": "s1", "uuid": str(number), "message": {"content": content}}
        for number, (role, content) in enumerate(turns)
    )
    text = "\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    path.write_bytes(text.encode(encoding))
    return path


def test_no_summary_in_any_help_is_cut_short():
    for group in groups(agentmemory):
        lines = group.get_help(click.Context(group, terminal_width=78)).splitlines()[1:]
        assert [line for line in lines if line.endswith("...")] == []


def test_a_mistyped_command_gets_a_suggestion(cli):
    assert "Did you mean 'search'?" in cli("serch", expect=2)


def test_a_star_means_every_project_and_never_names_one(cli):
    assert "project" not in cli.json("remember", "Wombats dig", "-p", "*")["memory"]
    cli("remember", "Wombats sleep", "-p", "shop")
    assert len(cli.json("search", "wombats", "-p", "*")["results"]) == 2
    assert "name one project" in cli("projects", "capture", "off", "-p", "*", expect=2)
    cli("forget", "-p", "*", "--yes", expect=2)
    assert [each["name"] for each in cli.json("projects")["projects"]] == ["shop"]


def test_projects_takes_its_options_before_or_after_the_verb():
    run_cli("remember", "Wombats dig", "-p", "shop", "--tenant", "acme")
    run_cli("projects", "--tenant", "acme", "rename", "shop", "store")
    assert "store" in run_cli("projects", "list", "--tenant", "acme").stdout


@pytest.mark.sqlite_only
def test_the_wrong_file_or_folder_is_explained(cli, tmp_path):
    (tmp_path / "backup").mkdir()
    assert "holds no backup" in run_cli("restore", tmp_path / "backup", expect=1).stderr
    (tmp_path / "backup" / "agentmemory.db").touch()
    assert "agentmemory restore" in cli("import", tmp_path / "backup", expect=1)
    assert "--format markdown" in cli("export", tmp_path / "notes.md", expect=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_transcript_imports_in_any_unicode_encoding(cli, tmp_path, encoding):
    report = cli.json("import", transcript(tmp_path / "s1.jsonl", encoding))
    assert (report["observations"], report["leftOut"]["invalid"]) == (2, 0)
    assert "部署" in cli("search", "rates")


def test_an_import_withholds_paths_that_only_this_machine_excludes(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_EXCLUDE_PATHS", "pay/")
    cli("import", transcript(tmp_path / "s1.jsonl"))
    cli("export", tmp_path / "all.json")
    exported = (tmp_path / "all.json").read_text(encoding="utf-8")
    assert "pay/rates.csv" in exported
    assert "wombat9" not in exported


@pytest.mark.sqlite_only
def test_a_backup_says_when_it_leaves_out_the_server_in_use(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTMEMORY_URL", "https://memory.invalid")
    assert "not the server at https://memory.invalid" in cli("backup", tmp_path / "backup")


def test_an_export_in_another_encoding_gets_one_line(tmp_path):
    (tmp_path / "all.json").write_bytes('{"memories": [{"content": "café"}]}'.encode("cp1252"))
    (line,) = run_cli("import", tmp_path / "all.json", expect=1).stderr.splitlines()
    assert "Save it as UTF-8" in line


def test_falling_back_on_local_data_is_announced(data_home):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        said = run_cli("remember", "Wombats dig", AGENTMEMORY_URL=url).stderr
    assert said == f"No server answers at {url}. Using {data_home} instead.\n"


def test_a_secret_outside_ascii_and_a_tenants_token_both_work(start_server):
    start_server(AGENTMEMORY_SECRET="пароль")
    assert "refused the secret" in run_cli("status", AGENTMEMORY_SECRET="чужой", expect=1).stderr
    created = run_cli("token", "create", "--tenant", "acme", AGENTMEMORY_SECRET="пароль")
    findings = run_cli("doctor", "--json", AGENTMEMORY_SECRET=created.stdout.strip()).stdout
    assert json.loads(findings)["ok"]
