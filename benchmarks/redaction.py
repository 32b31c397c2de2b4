"""Redaction time on repetitive text, which makes careless patterns quadratic.

python -m benchmarks.redaction
"""

import time

from agentmemory.common.redaction import redact
from benchmarks.harness import machine, print_table

UNITS = (
    *(
        "PASSWORD=$",
        "a_key=",
        "a_key:a",
        "token is ",
        "token,",
        "mysql ",
        "Cookie: a",
        "\x1b[",
        "PWD=/",
    ),
    *("plain words ", "<private>", "eyJ", "eyJaaaaaaaaaa.", "sk-", "a://", "://a:", "curl "),
    *("bearer ", "-----BEGIN PRIVATE KEY-----", "auth=", "auth=a.", "auth=$", "auth=/a", "token "),
    *("--token ", 'token="', "token='a\" ", "token_", "token_url=", "secret_id:", "password=a("),
)
SMALL, LARGE = 100_000, 1_000_000


def seconds(unit: str, size: int) -> float:
    text = unit * (size // len(unit))
    timings = []
    for _ in range(3):
        start = time.process_time()
        redact(text)
        timings.append(time.process_time() - start)
    return min(timings)


def main() -> None:
    rows = [(unit, seconds(unit, SMALL), seconds(unit, LARGE)) for unit in UNITS]
    print_table(
        ("Repeated text", "1 MB, ms", "Against 100 KB (linear is 10×)"),
        [
            (f"`{unit}`", f"{large * 1000:.0f}", f"{large / small:.1f}×")
            for unit, small, large in rows
        ],
    )
    print(f"\n{machine()}")


if __name__ == "__main__":
    main()
