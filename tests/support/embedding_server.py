"""A loopback stand-in for Gemini's and OpenAI's embedding endpoints."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Words that the fake model takes to mean the same, so that a hit can only come from a vector.
SYNONYMS = {"automobile": "car", "physician": "doctor"}
GEMINI_PREFIXES = re.compile(r"^(task: search result \| query: |title: none \| text: )")


class FakeEmbeddings:
    def __init__(self):
        self.dimensions = 384
        self.status = 200
        self.refused_word = None
        self.garbled = False
        # Runs before each answer.
        self.meanwhile = lambda texts: None
        self.requests = []
        self.texts = []
        # Each word's dimension. They wrap around, so another test's words must not use them up.
        self._places = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{self._server.server_port}"
        self.as_openai = {"AGENTMEMORY_EMBEDDINGS": "openai", "OPENAI_BASE_URL": f"{url}/v1"}
        self.as_gemini = {
            "AGENTMEMORY_EMBEDDINGS": "gemini",
            "GEMINI_API_KEY": "made-up-key",
            "GOOGLE_GEMINI_BASE_URL": url,
        }

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, body):
        is_gemini = path.endswith(":batchEmbedContents")
        if is_gemini:
            texts = [" ".join(p["text"] for p in r["content"]["parts"]) for r in body["requests"]]
            size = body["requests"][0].get("outputDimensionality", 3072)
        else:
            texts, size = body["input"], self.dimensions
        self.texts += texts
        self.meanwhile(texts)
        refused = self.refused_word and any(self.refused_word in text for text in texts)
        if refused or self.status != 200:
            status = 400 if refused else self.status
            return status, {"error": {"code": status, "message": "made-up failure"}}
        if self.garbled:
            return 200, {"unexpected": True}
        vectors = [_vector(GEMINI_PREFIXES.sub("", text), size, self._places) for text in texts]
        if is_gemini:
            return 200, {"embeddings": [{"values": vector} for vector in vectors]}
        return 200, {"data": [{"index": i, "embedding": v} for i, v in enumerate(vectors)][::-1]}

    def _handler(self):
        def post(handler):
            body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
            self.requests.append((handler.path, handler.headers, body))
            status, reply = self._answer(handler.path, body)
            content = json.dumps(reply).encode()
            handler.send_response(status)
            handler.send_header("Content-Type", "application/json")
            handler.send_header("Content-Length", str(len(content)))
            handler.end_headers()
            handler.wfile.write(content)

        members = {"do_POST": post, "log_message": lambda *_: None}
        return type("Handler", (BaseHTTPRequestHandler,), members)


def _vector(text, size, places):
    """Not of unit length, and with a part that all texts share, as in real remote models."""
    words = re.findall(r"\w+", text.lower())
    vector = [0.0] * size
    vector[0] = 1.2 * max(len(words), 1) ** 0.5
    for word in words:
        vector[1 + places.setdefault(SYNONYMS.get(word, word), len(places)) % (size - 1)] += 1
    return vector
