import subprocess

from tests.support.needs import eventually
from tests.support.node import run_node_hook

SECRET = "made-up-secret"


def test_a_whole_session_through_the_node_hook_scripts(start_server, tmp_path):
    server = start_server(AGENTMEMORY_SECRET=SECRET)
    repo = tmp_path / "shop"
    git = ["git", "-C", str(repo), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    repo.mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Add the cart"], check=True)
    server.remember("Carts expire after an hour", project="shop", files=["cart.py"], type="bug")

    def hook(name, session="first", **fields):
        event = {"session_id": session, "cwd": str(repo), **fields}
        variables = {"AGENTMEMORY_SECRET": SECRET, "AGENTMEMORY_INJECT_CONTEXT": "true"}
        # These scripts keep a trailing slash, so their paths begin with two.
        return run_node_hook(name, event, server.url + "/", cwd=repo, **variables)

    def told(expected, name, **fields):
        # The scripts stop waiting after a second or two, which a loaded machine can exceed.
        assert eventually(lambda: expected in hook(name, **fields))

    told("Carts expire after an hour", "session-start")
    hook("prompt-submit", prompt="Fix the rounding in the cart total")
    edit = {"file_path": str(repo / "cart.py"), "old_string": "int(", "new_string": "round("}
    hook("post-tool-use", tool_name="Edit", tool_input=edit, tool_response={})
    # The script cuts this in the middle of an emoji.
    output = {"stdout": "zebra42 " + "🦓" * 9000}
    hook("post-tool-use", tool_name="Bash", tool_input={"command": "ls"}, tool_response=output)
    hook("post-tool-failure", tool_name="Bash", tool_input={"command": "make"}, error="no rule")
    hook("notification", notification_type="permission_prompt", message="Allow Bash?")
    hook("subagent-start", agent_id="a1", agent_type="Explore")
    hook("subagent-stop", agent_id="a1", agent_type="Explore", last_assistant_message="Found it")
    hook("task-completed", task_id="1", task_subject="Round the total")
    eventually(lambda: server.get("/sessions")["sessions"][0]["observationCount"] == 8)
    hook("post-commit")
    hook("stop")
    hook("session-end")

    eventually(lambda: server.get("/sessions")["sessions"][0]["status"] == "completed")
    titles = [
        each["title"] for each in server.get("/observations", sessionId="first")["observations"]
    ]
    assert "Edited cart.py" in titles
    assert server.search("zebra42")[0]["sessionId"] == "first"
    assert eventually(lambda: server.get("/commits")["commits"])[0]["message"] == "Add the cart"
    told("Fix the rounding", "session-start", session="second")
    told("Fix the rounding", "pre-compact", session="second")
    told(
        "Carts expire",
        "pre-tool-use",
        session="second",
        tool_name="Read",
        tool_input={"file_path": "cart.py"},
    )
