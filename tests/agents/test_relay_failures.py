"""The relay with a real server, and with servers that die, hang or are not what they seem."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from agentmemory.agents.relay import EDITION, END, NOTE_NAME
from agentmemory.agents.spool import Spool
from agentmemory.common.files import write_atomically
from tests.support.hook import (
    RELAY,
    bash_event,
    claude_event,
    closed_port,
    run_relay,
    user_environment,
)
from tests.support.needs import eventually

SECRET = "fake0123456789abcdef"


@contextmanager
def in_the_servers_place(data_home, behave):
    """Point the note at a port on which `behave` gets the one connection. Gives its result."""
    note = data_home / NOTE_NAME
    words = note.read_text().split() if note.exists() else [EDITION, 0, "a", "b", 1.2]
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(60)
        words[1] = listener.getsockname()[1]
        write_atomically(note, " ".join(map(str, words)))

        def serve():
            with listener.accept()[0] as link:
                return behave(link)

        yield pool.submit(serve)


def relay_port(data_home):
    return ("127.0.0.1", int((data_home / NOTE_NAME).read_text().split()[1]))


def everything(link):
    return b"".join(iter(lambda: link.recv(65536), b""))


def test_a_server_with_a_secret_stores_stops_and_cleans_up(start_server, user_home, data_home):
    server = start_server(AGENTMEMORY_SECRET="made-up")
    user = user_environment(user_home, "", AGENTMEMORY_SECRET="made-up")
    server.remember("Never run `npm install`.")
    call = bash_event(user_home, "npm install", f"export API_TOKEN={SECRET}")

    before = run_relay("claude-code", call | {"hook_event_name": "PreToolUse"}, user)
    after = run_relay("claude-code", call, user)

    assert (before.fell_back, after.fell_back) == (False, False)
    assert before.printed[0]["hookSpecificOutput"]["permissionDecision"] == "deny"
    [stored] = server.get("/observations")["observations"]
    assert SECRET not in str(stored)
    run_relay("claude-code", bash_event(user_home, "ls"), user | {"AGENTMEMORY_SECRET": "wrong"})
    assert "401" in Spool(data_home).state().last_error

    with socket.create_connection(relay_port(data_home), 60) as stranger:
        stranger.sendall(b"0" * 64)
        assert everything(stranger) == b""
    if os.name != "nt":
        assert (data_home / NOTE_NAME).stat().st_mode & 0o077 == 0
        server.close()
        assert not (data_home / NOTE_NAME).exists()


@pytest.mark.parametrize("says", [END, b"a" + END, b"HTTP/1.1 400 Bad Request\r\n\r\n"])
def test_whoever_has_a_dead_servers_port_hears_only_the_greeting(user_home, data_home, says):
    def impostor(link):
        link.sendall(says)
        link.shutdown(socket.SHUT_WR)
        return everything(link)

    with closed_port() as url, in_the_servers_place(data_home, impostor) as heard:
        run_relay("claude-code", bash_event(user_home, "ls"), user_environment(user_home, url))
    assert (heard.result(), Spool(data_home).state().waiting) == (b"a", 1)


@pytest.mark.parametrize("stored_first", [True, False])
def test_a_server_killed_in_mid_request_has_the_event_once(
    start_server, user_home, data_home, stored_first
):
    server = start_server()
    real = relay_port(data_home)

    def pass_on_and_kill(link):
        with socket.create_connection(real, 60) as onward, link.makefile("rb") as incoming:
            onward.sendall(incoming.read(64))
            link.sendall(onward.recv(100))
            sizes = incoming.readline()
            request = sizes + incoming.read(sum(map(int, sizes.split())))
            onward.sendall(request if stored_first else request[:-1])
            if stored_first:
                link.sendall(everything(onward)[:-1])
            assert server.get("/observations")["total"] == stored_first
            server.kill()

    # A prompt has no id, so only its time and its text show that two copies are one.
    prompt = claude_event("UserPromptSubmit", user_home, prompt=f"Deploy with API_TOKEN={SECRET}")
    with in_the_servers_place(data_home, pass_on_and_kill) as done:
        assert run_relay("claude-code", prompt, user_environment(user_home, "")).printed == []
    done.result()

    [(path, _)] = Spool(data_home).events()
    assert SECRET not in path.read_text()
    restarted = start_server()
    eventually(lambda: not path.exists(), 60)
    assert restarted.get("/observations")["total"] == 1


def test_a_server_that_hangs_is_given_up_on_and_then_left_alone(user_home, data_home):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1]
        write_atomically(data_home / NOTE_NAME, f"{EDITION} {port} a b 0.3")
        user = user_environment(user_home, f"http://127.0.0.1:{port}")
        del user["AGENTMEMORY_HOOK_TIMEOUT"]
        call = bash_event(user_home, "ls")
        run_relay("claude-code", call, user)
        assert Spool(data_home).state().waiting == 1
        for _ in ("the relay's", "the full hook's"):
            silent.accept()[0].close()

        run_relay("claude-code", call | {"hook_event_name": "PreToolUse"}, user)
        silent.setblocking(False)
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_a_stdin_that_never_closes_does_not_hold_the_agent_and_is_counted(user_home, data_home):
    user = user_environment(user_home, "", AGENTMEMORY_HOOK_TIMEOUT="0.2")
    with (
        in_the_servers_place(data_home, everything),
        subprocess.Popen([*RELAY, "codex"], stdin=subprocess.PIPE, env=user) as process,
    ):
        assert process.wait(timeout=60) == 0
    assert Spool(data_home).state().dropped == 1
