"""People who share one server, each with a token of their own."""

import httpx2

from tests.support.api import Api, bearer


class Person(Api):
    """Calls the same in-process server as `admin`, with a new token."""

    def __init__(self, admin, holder):
        self.now, self.advance, self.run_jobs = admin.now, admin.advance, admin.run_jobs
        self.token = admin.post("/tokens", **({"holder": holder} if holder else {}))["token"]
        self.http = httpx2.Client(
            transport=httpx2.WSGITransport(admin.app),
            base_url="http://localhost:3111",
            headers=bearer(self.token),
        )
