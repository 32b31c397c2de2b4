"""The commands, flags and routes that the written pages name all exist."""

import re
from pathlib import Path

import click

from agentmemory.cli.main import cli

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def named(pattern):
    found = [
        (page.name, " ".join(match.split()))
        for page in PAGES
        for match in re.findall(pattern, page.read_text(encoding="utf-8"), re.MULTILINE)
    ]
    assert found
    return found


def is_accepted(line):
    command, context = cli, click.Context(cli)
    for word in re.sub(r'"[^"]*"|[#|>].*', "", line).split():
        if word.startswith("--"):
            flags = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
            if word not in {*flags, "--help"}:
                return False
        elif isinstance(command, click.Group) and word.islower():
            command = command.get_command(context, word)
            if command is None:
                return False
    return True


def test_every_command_and_flag_exists():
    lines = named(r"`agentmemory ([^`]+)`") + named(r"^agentmemory ([^\n]*[^\n.])$")
    assert [(page, line) for page, line in lines if not is_accepted(line)] == []
    assert not is_accepted("projects capture --of")
    assert not is_accepted("projects captured")


def test_every_route_exists(api):
    served = {
        f"{method} {rule.rule.removeprefix('/agentmemory')}"
        for rule in api.app.url_map.iter_rules()
        for method in rule.methods
    }
    routes = named(r"`((?:GET|POST|PATCH|DELETE) /[\w/.-]*\w)[`?]")
    assert [each for each in routes if each[1].replace("/agentmemory", "") not in served] == []
