"""Backups in a private HuggingFace dataset. The client is slow to import, so it loads on use."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentmemory.common.errors import (
    AgentMemoryError,
    BusyError,
    ForbiddenError,
    NotFoundError,
    SettingsError,
    UnavailableError,
)
from agentmemory.common.home import DATABASE_NAME, DEFAULT_TENANT
from agentmemory.transfer.backup.manifest import MANIFEST_NAME, Manifest, file_name, read_manifest
from agentmemory.transfer.backup.target import Head, second_writer

if TYPE_CHECKING:
    from huggingface_hub import DatasetInfo, HfApi

_REPO_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_DATABASE_FILE = re.compile(rf"(?:tenants/([^/]+)/)?{re.escape(DATABASE_NAME)}")
_NOTE_FILE = re.compile(r"second-brain(?:/[^./\\:][^/\\:]*)+\.md")
_SILENCE_SECONDS = 120


class HubTarget:
    def __init__(self, repo: str, token: str | None, endpoint: str | None) -> None:
        self.name = f"hf://datasets/{repo}"
        self._repo = repo
        self._token = token
        self._endpoint = endpoint.rstrip("/") if endpoint else None

    def head(self, scratch: Path, *, writing: bool) -> Head:
        with self._translated_errors():
            info = self._writable_info() if writing else self._info()
        if info.siblings is None:
            raise UnavailableError(f"The Hub did not list the files of {self.name}. Try again.")
        names = [sibling.rfilename for sibling in info.siblings]
        if MANIFEST_NAME in names:
            manifest = read_manifest(self._download(MANIFEST_NAME, info.sha, scratch))
            return Head(info.sha, manifest, list(manifest.tenants))
        found = filter(None, map(_DATABASE_FILE.fullmatch, names))
        tenants = [match[1] or DEFAULT_TENANT for match in found]
        return Head(info.sha, None, tenants, list(filter(_NOTE_FILE.fullmatch, names)))

    def fetch_file(self, head: Head, name: str, scratch: Path) -> Path:
        return self._download(name, head.revision, scratch)

    def fetch(self, head: Head, tenant: str, scratch: Path) -> Path:
        return self._download(file_name(tenant), head.revision, scratch)

    def publish(self, parent: Head, manifest: Manifest, databases: Mapping[str, Path]) -> None:
        from huggingface_hub import CommitOperationAdd

        files = [CommitOperationAdd(file_name(name), path) for name, path in databases.items()]
        files.append(CommitOperationAdd(MANIFEST_NAME, manifest.model_dump_json(indent=2).encode()))
        with self._translated_errors():
            self._api.create_commit(
                self._repo,
                files,
                repo_type="dataset",
                commit_message="Back up agentmemory",
                parent_commit=parent.revision,
            )

    def squash(self) -> None:
        with self._translated_errors():
            self._api.super_squash_history(
                self._repo, repo_type="dataset", commit_message="Drop earlier backups"
            )

    @cached_property
    def _api(self) -> "HfApi":
        from huggingface_hub import HfApi
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if not _REPO_NAME.fullmatch(self._repo):
            raise SettingsError("Write AGENTMEMORY_DATASET_REPO as user/name, not as an address.")
        disable_progress_bars()
        return HfApi(endpoint=self._endpoint, token=self._token)

    def _info(self) -> "DatasetInfo":
        return self._api.dataset_info(self._repo, timeout=_SILENCE_SECONDS)

    def _writable_info(self) -> "DatasetInfo":
        from huggingface_hub.errors import RepositoryNotFoundError

        try:
            info = self._info()
        except RepositoryNotFoundError:
            # It may only be hidden from this token, in which case asking again fails again.
            self._api.create_repo(self._repo, repo_type="dataset", private=True, exist_ok=True)
            info = self._info()
        if info.private is not True:
            raise ForbiddenError(
                f"{self.name} is public, so nothing was uploaded. Make it private in its settings."
            )
        return info

    def _download(self, name: str, revision: str | None, scratch: Path) -> Path:
        """`scratch` must be fresh: after a failure the client hands back any file it finds."""
        with self._translated_errors():
            path = self._api.hf_hub_download(
                self._repo, name, repo_type="dataset", revision=revision, local_dir=scratch
            )
        return Path(path)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        import httpx2
        from huggingface_hub import get_session

        # The client's own default is to wait forever, and one silent socket would end all backups.
        get_session().timeout = httpx2.Timeout(_SILENCE_SECONDS)
        try:
            yield
        except AgentMemoryError:
            raise
        # Xet, which carries large files, reports its failures as RuntimeError.
        except (httpx2.HTTPError, OSError, ValueError, RuntimeError) as error:
            raise self._explain(error) from error

    def _explain(self, error: BaseException) -> AgentMemoryError:
        from huggingface_hub.errors import RepositoryNotFoundError

        # A failed download wraps the reply that explains it.
        cause = error if hasattr(error, "response") else error.__cause__ or error
        response = getattr(cause, "response", None)
        status = getattr(response, "status_code", None)
        if isinstance(cause, RepositoryNotFoundError):
            return NotFoundError(
                f"{self.name} does not exist, or HF_TOKEN cannot see it. "
                "Check both; the first backup creates a dataset that is missing."
            )
        if status in (401, 403):
            said = getattr(cause, "server_message", None) or "no reason given"
            return ForbiddenError(
                f"The Hub refused access to {self.name} ({status}: {said}). "
                "Set HF_TOKEN to a token that may write to it."
            )
        if status in (409, 412):
            return second_writer(self.name)
        if response is not None and status == 429:
            wait = response.headers.get("Retry-After", "")
            return BusyError(
                "The Hub is limiting requests (429). Try again later.",
                retryAfter=int(wait) if wait.isdecimal() else 0,
            )
        reason = status or " ".join(str(cause).split()) or type(cause).__name__
        return UnavailableError(f"Could not use {self.name} ({reason}). Try again later.")
