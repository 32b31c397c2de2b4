"""A HuggingFace Hub on loopback, with one dataset, for the real client to talk to."""

import base64
import hashlib
import json
import os
import threading
from dataclasses import dataclass

from flask import Flask, Response, request
from werkzeug.serving import make_server

REPO = "someone/memory"
TOKEN = "hf_" + "madeup" * 6


@dataclass
class Commit:
    sha: str
    files: dict


class FakeHub:
    def __init__(self):
        self.exists = True
        self.private = True
        self.read_only = False
        self.commits = []
        self.commit({".gitattributes": b"*.db filter=lfs"})
        self.requests = []
        # Endpoint name -> function called first. A reply that it returns is sent instead.
        self.before = {}
        self.mangle_download = lambda name, content: content
        # "owner/model/file" -> content, open to anyone.
        self.public_models = {}
        self._blobs = {}
        self._server = make_server("127.0.0.1", 0, self._app(), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def settings(self):
        return {"AGENTMEMORY_DATASET_REPO": REPO, "HF_TOKEN": TOKEN, "HF_ENDPOINT": self.url}

    @property
    def files(self):
        return self.commits[-1].files

    def commit(self, files):
        kept = self.files if self.commits else {}
        self.commits.append(Commit(os.urandom(20).hex(), {**kept, **files}))

    def fail(self, endpoint, status, **headers):
        self.before[endpoint] = lambda: ({"error": "as the test asked"}, status, headers)

    def ever_held(self, text):
        return any(text.encode() in file for each in self.commits for file in each.files.values())

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _app(self):
        app = Flask("hub")
        app.before_request(self._admit)
        for method, path, view in (
            ("POST", "/api/repos/create", self.create),
            ("GET", f"/api/datasets/{REPO}", self.info),
            ("POST", f"/api/datasets/{REPO}/preupload/main", self.preupload),
            ("POST", f"/datasets/{REPO}.git/info/lfs/objects/batch", self.batch),
            ("PUT", "/blobs/<oid>", self.upload),
            ("POST", f"/api/datasets/{REPO}/commit/main", self.accept_commit),
            ("GET", f"/datasets/{REPO}/resolve/<revision>/<path:name>", self.download),
            ("POST", f"/api/datasets/{REPO}/super-squash/main", self.squash),
            ("GET", "/<owner>/<model>/resolve/main/<path:name>", self.model_file),
        ):
            app.add_url_rule(path, view.__name__, view, methods=[method])
        return app

    def _admit(self):
        self.requests.append(request.endpoint)
        request.get_data()
        if (hook := self.before.get(request.endpoint)) and (reply := hook()):
            return reply
        if request.endpoint in ("upload", "model_file"):  # An upload's address is signed.
            return None
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            reason = "Invalid credentials in Authorization header"
            return {"error": reason}, 401, {"X-Error-Message": reason}
        if self.read_only and request.method == "POST":
            return {"error": "This token is read-only"}, 403
        if not self.exists and request.endpoint != "create":
            return {"error": "Not found"}, 404, {"X-Error-Code": "RepoNotFound"}
        return None

    def create(self):
        reply = {"url": f"{self.url}/datasets/{REPO}"}
        if self.exists:
            return reply, 409
        self.exists, self.private = True, request.json.get("visibility") == "private"
        return reply

    def info(self):
        siblings = [{"rfilename": name} for name in self.files]
        head = self.commits[-1].sha
        return {"id": REPO, "sha": head, "private": self.private, "siblings": siblings}

    def preupload(self):
        paths = [file["path"] for file in request.json["files"]]
        modes = {path: "lfs" if path.endswith(".db") else "regular" for path in paths}
        return {
            "files": [
                {"path": path, "uploadMode": mode, "shouldIgnore": False}
                for path, mode in modes.items()
            ]
        }

    def batch(self):
        return {
            "objects": [
                {**each, "actions": {"upload": {"href": f"{self.url}/blobs/{each['oid']}"}}}
                for each in request.get_json(force=True)["objects"]
            ]
        }

    def upload(self, oid):
        if hashlib.sha256(request.get_data()).hexdigest() != oid:
            return {"error": "The content does not match its id"}, 400
        self._blobs[oid] = request.get_data()
        return {}

    def accept_commit(self):
        files = {}
        for line in map(json.loads, request.get_data().splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self._blobs[value["oid"]]
            elif value.get("parentCommit", self.commits[-1].sha) != self.commits[-1].sha:
                return {"error": "A commit has happened since"}, 412
        self.commit(files)
        sha = self.commits[-1].sha
        return {"commitUrl": f"{self.url}/datasets/{REPO}/commit/{sha}", "commitOid": sha}

    def download(self, revision, name):
        commit = next((each for each in self.commits if each.sha == revision), None)
        if commit is None or name not in commit.files:
            code = "EntryNotFound" if commit else "RevisionNotFound"
            return {"error": "Not found"}, 404, {"X-Error-Code": code}
        etag = hashlib.sha256(commit.files[name]).hexdigest()
        content = self.mangle_download(name, commit.files[name])
        return Response(content, headers={"X-Repo-Commit": commit.sha, "ETag": f'"{etag}"'})

    def model_file(self, owner, model, name):
        content = self.public_models[f"{owner}/{model}/{name}"]
        etag = hashlib.sha256(content).hexdigest()
        return Response(content, headers={"X-Repo-Commit": "0" * 40, "ETag": f'"{etag}"'})

    def squash(self):
        self.commits = [Commit(os.urandom(20).hex(), self.files)]
        return {}
