"""Fetching all that a running server holds. Node sends at most 15 MiB at once."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode

from agentmemory.client.address import ServerAddress
from agentmemory.common.errors import InvalidInputError, UnauthorizedError, UnavailableError

Reply = dict[str, Any]

_SESSIONS_AT_ONCE = 64
_RECORDS_AT_ONCE = 4096
_MOST_COMMITS = 500
_MOST_REFUSALS = 100
_BY_SESSION = ("sessions", "observations")
# An offset that no store reaches, for a page with no sessions on it.
_PAST_THE_END = 10**9
_TIMEOUT_SECONDS = 300
_CHUNK_BYTES = 65536


class NodeServer:
    def __init__(self, address: ServerAddress) -> None:
        self._address = address
        self.pages = 0
        # What could not be fetched, and what the server has no way to give.
        self.failures: list[str] = []
        self.left: list[str] = []

    def check(self) -> None:
        """Raise unless it answers, and takes the secret."""
        self._get("/lessons", limit=1)

    def export(self) -> Iterator[bytes]:
        """One JSON object. A collection's name comes once for each page that has some of it."""
        first = self._collections(0, 1)
        if "formatVersion" in first:
            yield from self._own_export()
            return
        yield b'{"version":' + json.dumps(first.get("version")).encode()
        for part in self._parts(first):
            for members in part:
                for name, value in members.items():
                    yield f",\n{json.dumps(name)}:{json.dumps(value)}".encode()
        yield b"}"

    def _parts(self, first: Reply) -> tuple[Iterator[Reply], ...]:
        # Before 0.9.31 only sessions are paged, and every page has all the rest.
        is_paged = "collectionPagination" in first
        rest = self._pages("records", self._collections, "collectionPagination", _RECORDS_AT_ONCE)
        sessions = self._pages("session", self._sessions, "pagination", _SESSIONS_AT_ONCE)
        if _is_too_large(first):
            raise InvalidInputError(
                f"{self._address.url} cannot export even a page with no sessions: "
                f"{first.get('error')} Upgrade it to 0.9.31 or later, which pages every collection."
            )
        return (
            (_lists(page) for page in (rest if is_paged else [first])),
            ({name: page.get(name) for name in _BY_SESSION} for page in sessions),
            self._unexported(),
        )

    def _collections(self, offset: int, size: int) -> Reply:
        paging = {"collectionLimit": size, "collectionOffset": offset}
        return self._page(maxSessions=1, offset=_PAST_THE_END, **paging)

    def _sessions(self, offset: int, size: int) -> Reply:
        return self._page(maxSessions=size, offset=offset, collections="none", collectionLimit=1)

    def _pages(
        self, what: str, fetch: Callable[[int, int], Reply], paging: str, most: int
    ) -> Iterator[Reply]:
        """A page that is refused as too large is asked for again in smaller parts."""
        offset, size, total, refused_in_a_row = 0, most, None, 0
        while True:
            page = fetch(offset, size)
            if _is_too_large(page):
                if size > 1:
                    size = max(size // 4, 1)
                    continue
                self.failures.append(f"{what} number {offset + 1}: {page.get('error')}")
                offset, refused_in_a_row = offset + 1, refused_in_a_row + 1
                if refused_in_a_row == _MOST_REFUSALS:
                    raise InvalidInputError(f"{self._address.url} refuses page after page.")
                continue
            self.pages, refused_in_a_row = self.pages + 1, 0
            yield page
            state = page.get(paging) or {}
            if total not in (None, state.get("total")):
                self.failures.append("all sessions for sure: they changed meanwhile. Run it again.")
            if not state.get("hasMore"):
                return
            if state.get("offset") != offset:
                raise UnavailableError(f"{self._address.url} sent another page than was asked for.")
            offset, size, total = offset + size, min(2 * size, most), state.get("total")

    def _unexported(self) -> Iterator[Reply]:
        """Node's export lacks these, and each has a route of its own."""
        for name in ("slots", "relations", "commits"):
            status, reply = self._get(f"/{name}", limit=_MOST_COMMITS)
            records = reply.get(name)
            if status != 200 or not isinstance(records, list):
                self.left.append(f"{name} (the server answered {status}: {reply.get('error')})")
                continue
            if name == "commits" and len(records) == _MOST_COMMITS:
                self.left.append(f"commits before the last {_MOST_COMMITS}, which Node cannot list")
            # Node stores the default slots while they are still empty.
            yield {name: [each for each in records if name != "slots" or each.get("content")]}

    def _own_export(self) -> Iterator[bytes]:
        """A server of this project streams an export of any size."""
        self.pages += 1
        path, headers = "/agentmemory/export", self._address.headers
        try:
            with self._address.open("GET", path, None, headers, _TIMEOUT_SECONDS) as response:
                yield from iter(lambda: response.read(_CHUNK_BYTES), b"")
        except (OSError, HTTPException) as error:
            raise self._no_answer(error) from error

    def _page(self, **query: object) -> Reply:
        status, reply = self._get("/export", **query)
        if not (_is_too_large(reply) or (status == 200 and "memories" in reply)):
            said = reply.get("error") or "no export"
            raise InvalidInputError(
                f"{self._address.url} answered {status}: {said}. Nothing was imported. Check that "
                "this is the address of an agentmemory server's REST port."
            )
        return reply

    def _get(self, route: str, **query: object) -> tuple[int, Reply]:
        path, headers = f"/agentmemory{route}?{urlencode(query)}", self._address.headers
        try:
            with self._address.open("GET", path, None, headers, _TIMEOUT_SECONDS) as response:
                status, body = response.status, response.read()
        except (OSError, HTTPException) as error:
            raise self._no_answer(error) from error
        if status == 401:
            raise UnauthorizedError(
                f"{self._address.url} wants its secret. Put it in a file and name that with "
                "--secret-file. Node keeps the one it made in ~/.agentmemory/secret."
            )
        with suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(body), dict):
                return status, reply
        return status, {}

    def _no_answer(self, error: Exception) -> UnavailableError:
        reason = getattr(error, "reason", error)
        return UnavailableError(
            f"The server at {self._address.url} did not answer ({reason}). Nothing was imported."
        )


def _is_too_large(reply: Reply) -> bool:
    return bool(reply.get("oversized")) or reply.get("error") == "export_too_large"


def _lists(page: Reply) -> Reply:
    return {
        name: value
        for name, value in page.items()
        if isinstance(value, list) and name not in _BY_SESSION
    }
