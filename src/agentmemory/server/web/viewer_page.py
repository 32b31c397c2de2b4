"""Joins the viewer's sources into one page.

The sources are ES modules that use two forms only: `import { names } from "./file.js";` and
`export` before a declaration. Each becomes a function call, in the order its imports need.
"""

import base64
import hashlib
import posixpath
import re
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_PACKAGED = Path(__file__).with_name("viewer")
SOURCES = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[4] / "viewer"

_ENTRY = "main.js"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "([^"]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|const|class) (\w+))", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Page:
    html: str
    script_hash: str
    style_hash: str


@cache
def build_page() -> Page:
    sheets = _read("styles/*.css") | _read("views/*.css")
    style, script = "\n".join(sheets.values()), _link(_read("**/*.js"))
    head, _, rest = _read("index.html")["index.html"].partition("<style></style>")
    body, _, tail = rest.partition("<script></script>")
    html = f'{head}<style>{style}</style>{body}<script type="module">{script}</script>{tail}'
    return Page(html, _hash(script), _hash(style))


def _read(pattern: str) -> dict[str, str]:
    return {
        path.relative_to(SOURCES).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(SOURCES.glob(pattern))
        if not path.name.startswith(".")  # Editors' lock files and macOS's ._ files.
    }


def _link(sources: dict[str, str]) -> str:
    needs = {
        name: [_resolve(name, match[2]) for match in _IMPORT.finditer(source)]
        for name, source in sources.items()
    }
    # Views register themselves, so the entry runs once every other file has.
    needs[_ENTRY] = [name for name in sources if name != _ENTRY]
    order = TopologicalSorter(needs).static_order()
    return "const modules = {};\n" + "".join(_wrap(name, sources[name]) for name in order)


def _wrap(name: str, source: str) -> str:
    exports = ", ".join(_EXPORT.findall(source))
    body = _IMPORT.sub(
        lambda match: f'const {match[1]} = modules["{_resolve(name, match[2])}"];',
        _EXPORT.sub("", source),
    )
    return f'modules["{name}"] = (() => {{\n{body}return {{ {exports} }};\n}})();\n'


def _resolve(importer: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), path))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
