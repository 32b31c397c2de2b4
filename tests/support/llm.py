"""A loopback stand-in for the three LLM providers."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-key"
TOKENS_PER_CALL = 500


@dataclass
class Request:
    path: str
    headers: dict
    body: dict


class FakeLlm:
    """Set `reply` (text, or anything to send as JSON), `status`, or `before_reply`."""

    def __init__(self):
        self.requests, self.reply, self.status = [], {}, 200
        self.before_reply = lambda: None
        # What GET /models lists; how many tokens it thinks for; whether it acts as LM Studio.
        self.models, self.thinks_for, self.refuses_json_format = None, 0, False
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                headers = {name.lower(): value for name, value in self.headers.items()}
                fake.requests.append(Request(self.path, headers, body))
                fake.before_reply()
                if fake.refuses_json_format and "response_format" in body:
                    self.answer(400, {"error": "'response_format.type' must be 'json_schema'"})
                else:
                    self.answer(fake.status, fake._answer(self.path, body))

            def do_GET(self):
                listing = {"data": [{"id": model} for model in fake.models or ()]}
                self.answer(*((404, {}) if fake.models is None else (200, listing)))

            def answer(self, status, value):
                answer = json.dumps(value).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def settings(self, provider="openai"):
        url = f"http://127.0.0.1:{self._server.server_port}"
        return {
            "anthropic": {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url},
            "gemini": {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url},
            "openai": {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{url}/v1"},
            "ollama": {"OPENAI_BASE_URL": f"{url}/v1", "AGENTMEMORY_LLM_MODEL": "qwen3"},
        }[provider]

    @property
    def sent(self):
        return json.dumps([request.body for request in self.requests])

    def _answer(self, path, body):
        if self.status != 200:
            return {"error": {"code": self.status, "message": f"no such model for {KEY}"}}
        text = self.reply if isinstance(self.reply, str) else json.dumps(self.reply)
        limit = body.get("max_tokens") or body.get("max_completion_tokens")
        is_cut = self.thinks_for >= (limit or body["generationConfig"]["maxOutputTokens"])
        text = "" if is_cut else text
        if path.endswith("/messages"):
            return {
                "stop_reason": "max_tokens" if is_cut else "end_turn",
                "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}],
                "usage": {"input_tokens": TOKENS_PER_CALL - 20, "output_tokens": 20},
            }
        if path.endswith(":generateContent"):
            return {
                "candidates": [
                    {
                        "content": {"role": "model", "parts": [{"text": text}]},
                        "finishReason": "MAX_TOKENS" if is_cut else "STOP",
                    }
                ],
                "usageMetadata": {"totalTokenCount": TOKENS_PER_CALL},
            }
        return {
            "choices": [
                {"message": {"content": text}, "finish_reason": "length" if is_cut else "stop"}
            ],
            "usage": {"total_tokens": TOKENS_PER_CALL},
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()
