"""Finds the files, symbols, packages and [[wiki-links]] that a text names, with no model."""

import re
from collections.abc import Iterable, Sequence

from agentmemory.store.record import Model

_READ = 4000
_MOST_NAMED = 16

# Not `frame[[column]]`, `[[1, 2]]` or the shell's `[[ -f x ]]`.
_WIKI_LINK = re.compile(r"(?<![\w\])])\[\[(\w(?<!\d)[^\[\]|\n,\"]{0,79})(?:\|[^\[\]\n]{0,80})?\]\]")
_URL = re.compile(r"\bhttps?://\S+")
_EXTENSIONS = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|vue|svelte|go|rs|rb|ex|exs|heex|erl|java|kt|scala|swift|c|h|cc"
    "|cpp|hpp|cs|php|lua|dart|sh|ps1|sql|html|css|scss|md|rst|txt|json|jsonl|toml|yml|yaml|ini"
    "|cfg|xml|lock|proto|tf|ipynb|csv"
)
_FILE = re.compile(rf"(?<![\w./\\@-])[\w./\\@-]{{0,200}}\w\.(?:{_EXTENSIONS})(?![\w(]|\.\w)")
_NAME = r"@?[A-Za-z][\w./-]{0,60}\w"
_PACKAGE = re.compile(
    r"\b(?:(?:pip3?|pipx|gem|brew|npm) install|(?:uv|poetry|yarn|pnpm|bun|cargo|bundle) add|go get)"
    rf"(?: --?[\w-]+){{0,4}} (?!(?:and|then|to|is|fails|first|in|on|with|for)\b)({_NAME})"
    r"|(?<![\w@])(@[a-z][\w-]{0,40}/[\w.-]{0,60}\w)"
    r"|(?<![\w./-])([a-z][\w-]{1,40})(?:==|>=|~=|@\^?)\d+\.\d"
    rf"|`({_NAME})` (?:package|library|crate|gem)\b"
)
_SYMBOL = re.compile(
    r"(?<![\w.])([A-Za-z_][\w.]{1,60}\w)\(\)"
    r"|(?<![\w./-])([A-Za-z][a-z0-9]{1,30}(?:[A-Z][a-z0-9]{1,30}){1,8}"
    r"|[A-Za-z][A-Za-z0-9]{0,30}(?:_[A-Za-z0-9]{1,30}){1,8})(?![\w/-])"
)
# Written like a file or a class, and neither.
_PRODUCT = re.compile(
    r"(?:node|next|nuxt|vue|three|d3)\.js|git(?:hub|lab)|(?:java|type)script|powershell|websocket"
)


class Entity(Model):
    name: str
    # file, symbol, package or topic; extraction adds person, organization, place and service.
    type: str = "topic"

    @property
    def key(self) -> str:
        return entity_key(self.name)


def entity_key(name: str) -> str:
    """Equal for the spellings of one name."""
    name = name.strip().removeprefix("[[").removesuffix("]]").removesuffix("()")
    return " ".join(name.replace("\\", "/").removeprefix("./").casefold().split())


def entity_tag(name: str) -> str:
    return f"entity:{entity_key(name)}"


def entity_tags(entities: Iterable[Entity]) -> list[str]:
    """A file can also be asked for by its name alone."""
    tags = []
    for entity in entities:
        tags.append(entity_tag(entity.name))
        if entity.type == "file":
            tags.append(entity_tag(entity.key.rpartition("/")[2]))
    return tags


def wiki_links(text: str) -> list[str]:
    return [name.strip() for name in _WIKI_LINK.findall(text)] if "[[" in text else []


def mentioned(text: str, files: Sequence[str] = ()) -> list[Entity]:
    """What the text names, each once, deliberate links first."""
    found = [(name, "topic") for name in wiki_links(text)] + [(path, "file") for path in files]
    most = len(found) + _MOST_NAMED
    text = _URL.sub(" ", text[:_READ])
    found += [(path, "file") for path in _FILE.findall(text)]
    text = _FILE.sub(" ", text)
    found += [("".join(groups), "package") for groups in _PACKAGE.findall(text)]
    found += [("".join(groups), "symbol") for groups in _SYMBOL.findall(text)]
    entities: dict[str, Entity] = {}
    for name, kind in found:
        key = entity_key(name)
        if key not in entities and len(entities) < most:
            entities[key] = Entity(name=name, type="topic" if _PRODUCT.fullmatch(key) else kind)
    return list(entities.values())
