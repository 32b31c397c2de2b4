"""Three days of made-up work on a small web shop, for `agentmemory demo`."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from agentmemory.common import events
from agentmemory.common.clock import to_iso

PROJECT = "demo-shop"
QUESTION = "why did the migration fail"

_FOLDER = "/home/demo/demo-shop"
_NO_DATABASE = (
    "Exit code 1\nE   psycopg.OperationalError: connection refused on port 5432\n14 errors in 0.9s"
)

Step = tuple[str, dict[str, Any]]


def _asked(prompt: str) -> Step:
    return events.PROMPT, {"prompt": prompt}


def _replied(message: str) -> Step:
    return events.REPLY, {"message": message}


def _used(tool: str, output: object = "", **given: object) -> Step:
    return events.TOOL_USE, {"tool_name": tool, "tool_input": given, "tool_output": output}


def _ran(command: str, output: str) -> Step:
    failed = output.startswith("Exit code") or " failed" in output
    result = {"output": output.removeprefix("Exit code 1\n"), "exit_code": int(failed)}
    return _used("Bash", result, command=command)


def _edited(path: str, added: str) -> Step:
    return _used("Edit", file_path=f"{_FOLDER}/{path}", new_string=added)


def _committed(branch: str, sha: str, subject: str) -> Step:
    return _ran(f'git commit -am "{subject}"', f"[{branch} {sha}] {subject}")


_START_DATABASE = [
    _ran("pytest -q", _NO_DATABASE),
    _ran("docker compose up -d db", "Container demo-shop-db-1 Started"),
]
_SESSIONS: list[tuple[str, list[Step]]] = [
    (
        "claude-code",
        [
            _asked("Replace the session cookies with signed tokens"),
            _used("Read", "def current_user(request): ...", file_path=f"{_FOLDER}/shop/auth.py"),
            _edited("shop/auth.py", "claims = jwt.decode(raw, key, algorithms=['ES256'])"),
            _edited("tests/test_auth.py", "def test_expired_token_is_refused(client): ..."),
            *_START_DATABASE,
            _ran("pytest -q", "14 passed in 2.1s"),
            _committed("tokens", "4be19c2", "Sign in with ES256 tokens"),
            _ran("git push", "tokens -> tokens"),
            _replied("Sign-in now uses ES256 tokens that last 15 minutes."),
        ],
    ),
    (
        "codex",
        [
            _asked("Store prices as whole cents, since totals are off by one now and then"),
            _edited("shop/models.py", "price_cents: Mapped[int]"),
            _ran("alembic upgrade head", "Exit code 1\nError: the migration has multiple heads"),
            _ran("alembic merge heads", "Generating migrations/0042_merge.py ... done"),
            _ran("alembic upgrade head", "Running upgrade 0041 -> 0042"),
            *_START_DATABASE,
            _ran("pytest -q", "17 passed in 2.4s"),
            _committed("cents", "a07d3e1", "Store prices as whole cents"),
            _ran("git push", "cents -> cents"),
            _replied("Prices are integers now, and totals are rounded once, at checkout."),
        ],
    ),
    (
        "claude-code",
        [
            _asked("Add discount codes to the checkout"),
            _edited("shop/discounts.py", "def apply(code: str, total_cents: int) -> int: ..."),
            _edited("shop/checkout.py", "total = discounts.apply(cart.code, total)"),
            _committed("discounts", "91c55fa", "Apply percentage discounts at checkout"),
            _edited("tests/test_discounts.py", "def test_codes_do_not_stack(cart): ..."),
            _ran("pytest -q", "E   assert 8100 == 9000\n1 failed, 20 passed in 2.6s"),
            _replied(
                "Percentage codes work, but two codes still stack.\n\n"
                "Next steps:\n- Refuse a second code\n- Show the discount on the receipt"
            ),
        ],
    ),
]

# Routes, and what to send them.
SAVED: list[tuple[str, dict[str, object]]] = [
    (
        "POST /remember",
        {
            "content": "Money is whole cents everywhere. Round once, in shop/checkout.py.",
            "type": "architecture",
            "concepts": ["money", "rounding"],
            "files": ["shop/checkout.py", "shop/models.py"],
        },
    ),
    (
        "POST /remember",
        {
            "content": "Tokens use ES256 so that the mobile app can verify them without a secret.",
            "concepts": ["auth", "jwt"],
            "files": ["shop/auth.py"],
        },
    ),
    ("POST /lessons", {"content": "Rebase before generating a migration, or it forks."}),
    ("POST /slot", {"label": "guidance", "content": "Small commits; tests before pushing."}),
    ("POST /actions", {"title": "Let support staff create discount codes", "priority": 7}),
]


def sessions(now: datetime) -> Iterator[list[dict[str, object]]]:
    """Each session's events, the last of them two hours ago."""
    for number, (source, steps) in enumerate(_SESSIONS, 1):
        start = now - timedelta(days=len(_SESSIONS) - number, hours=2, minutes=3 * len(steps))
        yield [
            {
                "hookType": hook_type,
                "sessionId": f"demo-{number}",
                "source": source,
                "cwd": _FOLDER,
                "timestamp": to_iso(start + timedelta(minutes=3 * place)),
                "data": data,
            }
            for place, (hook_type, data) in enumerate(steps)
        ]
