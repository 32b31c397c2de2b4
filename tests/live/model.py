"""A model on loopback that makes the moves it was given, and keeps what it was sent."""

import html
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.live.wire import WRITERS, Move

SUMMARY = "So far the invoice rounding was examined and nothing was changed."

_OUR_BLOCK = re.compile(r"<(agentmemory-[a-z-]+)\b.*?</\1>", re.DOTALL)


@dataclass
class Script:
    """The moves that answer one prompt. `seen[n]` is all the text that move n answered."""

    prompt: str
    moves: list[Move]
    seen: list[str] = field(default_factory=list)

    @property
    def is_finished(self):
        return len(self.seen) == len(self.moves)

    def told(self, move):
        """What agentmemory had put before the model by then. Gemini CLI escapes it as HTML."""
        blocks = _OUR_BLOCK.finditer(html.unescape(self.seen[move]))
        return "\n".join(block[0] for block in blocks)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, log):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.main = self.delegated = None
        # Words by which the agent's request for a summary is known.
        self.summary_request = None
        self.summaries = 0
        self._log, self._turn = log, threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def answer(self, request):
        text = "\n".join(_texts(request))
        with self._turn:
            move = self._choose(request, text)
            with self._log.open("a") as log:
                print(json.dumps({"request": request, "move": vars(move)}), file=log)
        return move

    def _choose(self, request, text):
        if self.summary_request and self.summary_request in text:
            self.summaries += 1
            return Move(SUMMARY)
        # A subagent starts afresh, so it has not seen the user's prompt.
        is_subagent = self.delegated and self.main.prompt not in text
        script = self.delegated if is_subagent else self.main
        if not _offers_tools(request) or script.is_finished:
            return Move("Noted.")  # The agent's own errands, such as a title for the session.
        script.seen.append(text)
        return script.moves[len(script.seen) - 1]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path
        write = next((WRITERS[ending] for ending in WRITERS if path.endswith(ending)), None)
        if write is None:
            self.send_error(404)
            return
        body = write(self.server.answer(request)).encode()
        self.send_response(200)
        is_whole = body.startswith(b"{")
        self.send_header("Content-Type", "application/json" if is_whole else "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *arguments):
        pass


def _offers_tools(request):
    # Codex lists them among the input for some models.
    return any(holder.get("tools") for holder in (request, *request.get("input", ())))


def _texts(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [value] if isinstance(value, str) else []
