import pytest

from agentmemory.common.prompts import request_in, typed_text

ASKED = "Round the totals"


@pytest.mark.parametrize(
    "prompt",
    [
        f"<system_instruction>\nYou work in a tool.\n</system_instruction>\n\n{ASKED}",
        f"<ide_opened_file>a.py</ide_opened_file> <ide_selection>b</ide_selection>{ASKED}",
        f"<hook_context></hook_context>\n\n{ASKED}",
        f"{ASKED}\n<hook_context>a note</hook_context>",
        f"<timestamp>Monday</timestamp>\n<user_query>\n{ASKED}\n</user_query>",
        f"# Context from my IDE setup:\n\n## Tabs:\n- a.py\n\n## My request for Codex:\n{ASKED}",
        f"<codex_delegation>\n<input>{ASKED}</input>\n</codex_delegation>",
    ],
)
def test_a_hosts_markup_comes_off(prompt):
    assert typed_text(prompt) == ASKED


@pytest.mark.parametrize(
    "prompt",
    [
        "<ide_opened_file>a.py</ide_opened_file>",
        '{"task_id":"a1","description":"Look","task_type":"local_agent"}',
        "<agent-notification>done</agent-notification>\nRead the output file.",
        "<system-reminder>x</system-reminder><task-notification>done</task-notification>",
    ],
)
def test_a_turn_that_the_host_made_up_is_empty(prompt):
    assert typed_text(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "Why is <ide_selection>this</ide_selection> in the title?",
        "<ide_selection> is never closed, see </div>",
        "<nav-bar>Home</nav-bar> does not render",
        '{"task_id": 7} is what the API returns',
        "Wrap it in <user_query>tags</user_query>",
    ],
)
def test_markup_that_the_user_typed_stays(prompt):
    assert typed_text(prompt) == prompt


@pytest.mark.parametrize(
    "prompt",
    [
        f"Implement the following plan:\n\n# Plan: {ASKED}\n\n## Context\nThey drift.",
        f"PLEASE IMPLEMENT THIS PLAN:\r\n# {ASKED}\r\n\r\n## Summary",
        f"Implement the following plan:\n\n## Context\n\n{ASKED}",
        f"<workspace-notes kind='x'>Use tabs.</workspace-notes>\n{ASKED}",
        f"<task>\n{ASKED}\n</task>",
    ],
)
def test_a_title_is_the_request_itself(prompt):
    assert request_in(prompt) == ASKED
