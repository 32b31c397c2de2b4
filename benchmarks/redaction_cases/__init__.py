"""Made-up secrets in the formats that real tools print, and ordinary text that resembles them.

In the text files a case starts with a line `## name`. `«password»` and `«token»` stand for each
of the values below. The rules were written against `secrets.txt` and `ordinary.txt`, and the
tests require all of those. The `held_out` files are for measuring only: a case that is used to
change a rule moves out of them.
"""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

VALUES = {
    "password": ("Zq81xkPw", "bluetigerlamp", "r7!Tq*9z^Lm"),
    "token": ("Zq8fK2mXv9Lp4Rt7Wn3Yb6HdJ5sC1aGe", "9f3c1e7ab04d58c2e6f1a93b7d20c4e8"),
}


def _numbered(text: str) -> str:
    return "\n".join(f"{number:6}→{line}" for number, line in enumerate(text.split("\n"), 8))


# The ways in which the same text reaches a hook.
WRAPPINGS: dict[str, Callable[[str], Any]] = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n") + "\r\n",
    "numbered": _numbered,
    "patch lines": lambda text: {"lines": ["+" + line for line in text.split("\n")]},
    "JSON string": lambda text: json.dumps({"stdout": text + "\n", "stderr": ""}),
}


class Case(NamedTuple):
    name: str
    # Text or parsed JSON.
    given: Any
    # Empty for ordinary text.
    secret: str


def cases(file_name: str) -> Iterator[Case]:
    """Each case with each value, in each wrapping, and parsed if it is JSON."""
    text = Path(__file__).with_name(file_name).read_text(encoding="utf-8")
    for name, template in re.findall(r"(?ms)^## (.+?)\n(.*?)\n*(?=^## |\Z)", text):
        slot = re.search(r"«(\w+)»", template)
        for secret in VALUES[slot[1]] if slot else [""]:
            filled = template.replace(slot[0], secret) if slot else template
            for wrapping, wrap in WRAPPINGS.items():
                yield Case(f"{name}, {wrapping}", wrap(filled), secret)
            if name.endswith("JSON"):
                yield Case(f"{name}, parsed", json.loads(filled), secret)


def shows(secret: str, redacted: Any) -> bool:
    """Whether any five characters in a row of the secret are left."""
    text = json.dumps(redacted, ensure_ascii=False)
    return any(secret[start : start + 5] in text for start in range(len(secret) - 4))
