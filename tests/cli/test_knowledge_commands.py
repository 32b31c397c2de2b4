import re

from click.testing import CliRunner

from agentmemory.cli.main import cli


def run(line, *more, code=0):
    result = CliRunner().invoke(cli, [*line.split(), *more], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def save(text):
    return re.search(r"mem_\w+", run("remember --global", text))[0]


def test_facts_and_brief():
    run("facts add staging port 8080 --from 2020-01-01")
    added = run("facts add staging port 9090 --from 2021-01-01")
    assert "Closed staging port 8080 (2020-01-01 to 2021-01-01)" in added
    assert "8080" in run("facts list staging --as-of 2020-06-01")
    assert "staging port 9090 (since 2021-01-01)" in run("brief staging")
    run("facts end", re.search(r"fact_\w+", added)[0])
    assert "0 of 0" in run("facts list")
    assert "asOf" in run("facts list --as-of soon", code=1).replace("as_of", "asOf")


def test_review_diff_and_restore():
    old, new = save("port is 8080"), save("port is 9090")
    assert "One says 8080, the other 9090" in run("review list")
    run("history snapshot tidy")
    assert "tidy" in run("history snapshot")
    run(f"review resolve {old} {new} --strategy newest")
    run(f"review set {new} --tier core")
    changes = run("diff tidy")
    assert "- memory: port is 8080" in changes
    assert "~ memory: port is 9090 [core]" in changes
    assert "port is 8080" in run(f"history restore {old}")


def test_dream_and_undo():
    save("Tabs in Makefiles"), save("Tabs in Makefiles.")
    assert "Would merge 1" in run("dream --dry-run")
    assert "Grade A" in run("dream")
    assert "put back: 1" in run("dream --undo")
    assert "nothing that could be undone" in run("dream --undo", code=1)
