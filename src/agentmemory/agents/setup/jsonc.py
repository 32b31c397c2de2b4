"""Reads JSON with comments and trailing commas, and rewrites only the values that changed."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tree_sitter import Node


def _has_parser() -> bool:
    """It has no wheel for Alpine on Arm. There only plain JSON is read, and is laid out anew."""
    return find_spec("tree_sitter") is not None


def _parse(source: bytes) -> Node:
    import tree_sitter_json
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_json.language())).parse(source).root_node


def loads(text: str) -> Any:
    """Text with no value is an empty object. A `json.JSONDecodeError` names the right line."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        if not _has_parser():
            return json.loads(text.rstrip() or "{}")
        return json.loads(_as_plain_json(text.encode()).decode().rstrip() or "{}")


def rewrite(text: str, document: Any) -> str:
    """`text`, changed to mean `document`. Its other values, comments and layout stay."""
    if not _has_parser():
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    source = text.encode()
    plain = _as_plain_json(source)
    if not plain.strip():
        return rewrite(f"{text.rstrip()}\n{{}}\n".lstrip(), document)
    root = _parse(plain).named_children[0]
    indent = re.search(rb'\n([ \t]+)"', plain)
    editor = _Editor(source, plain, indent[1] if indent else b"  ")
    edited = editor.value(root, document)
    return (source[: root.start_byte] + edited + source[root.end_byte :]).decode()


def _as_plain_json(source: bytes) -> bytes:
    """The source with its comments and trailing commas blanked, so that nothing moves."""
    plain = bytearray(source)
    tokens = []
    for token in _tokens(_parse(source)):
        if token.type == "comment":
            span = slice(token.start_byte, token.end_byte)
            plain[span] = re.sub(rb"[^\n]", b" ", source[span])
        else:
            tokens.append(token)
    for token, following in pairwise(tokens):
        if token.type == "," and following.type in ("}", "]"):
            plain[token.start_byte] = ord(" ")
    return bytes(plain)


def _tokens(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.child_count and node.type != "string":
            waiting.extend(reversed(node.children))
        elif not node.is_missing:
            yield node


@dataclass(frozen=True)
class _Editor:
    source: bytes
    plain: bytes
    indent: bytes

    def value(self, node: Node, new: Any) -> bytes:
        old = self._read(node)
        if old == new:
            return self.source[node.start_byte : node.end_byte]
        members = node.named_children
        if isinstance(old, dict) and isinstance(new, dict):
            kept = [self._pair(member, new) for member in members]
            added = [{key: value} for key, value in new.items() if key not in old]
            return self._container(node, kept, added)
        if isinstance(old, list) and isinstance(new, list):
            kept, rest = [], list(new)
            for member, item in zip(members, old, strict=True):
                stays = bool(rest) and item == rest[0]
                kept.append(self.value(member, rest.pop(0)) if stays else None)
            return self._container(node, kept, [[item] for item in rest])
        return self._dump(new).replace(b"\n", b"\n" + self._margin(node))

    def _pair(self, pair: Node, new: dict[str, Any]) -> bytes | None:
        key, value = pair.named_children
        if (name := self._read(key)) not in new:
            return None
        return self.source[pair.start_byte : value.start_byte] + self.value(value, new[name])

    def _container(self, node: Node, kept: list[bytes | None], added: list[Any]) -> bytes:
        """`kept` has the new text of each member, or None to drop it. Each of `added` is a
        container that holds one new member."""
        members = node.named_children
        starts = [node.start_byte + 1, *(member.end_byte for member in members)]
        ends = [*(member.start_byte for member in members), node.end_byte - 1]
        # The space and comments before each member, then those before the closing bracket.
        gaps = [self._without_comma(*span) for span in zip(starts, ends, strict=True)]
        had_trailing_comma = len(gaps[-1]) < ends[-1] - starts[-1]
        entries, pending = [], b""
        for text, (gap, following) in zip(kept, pairwise(gaps), strict=True):
            if text is not None:
                entries.append(pending + gap + text)
                pending = b""
            elif gap.strip():
                # A dropped member's comments stay, and a line comment needs its line's end.
                pending += gap.rstrip() if following.startswith(b"\n") else gap
        closing = pending + gaps[-1]
        if members and b"\n" not in self.source[node.start_byte : node.end_byte]:
            entries += [b" " + self._dump(one, one_line=True)[1:-1] for one in added]
        elif added:
            comments = closing.rstrip()
            margin = self._margin(node)
            closing = (
                closing[len(comments) :] if b"\n" in closing[len(comments) :] else b"\n" + margin
            )
            for one in added:
                member = self._dump(one)[1:-2].replace(b"\n", b"\n" + margin)
                entries.append(comments + member)
                comments = b""
        inside = b",".join(entries) + (b"," if entries and had_trailing_comma else b"") + closing
        opening, close = (self.source[at : at + 1] for at in (node.start_byte, node.end_byte - 1))
        return opening + (inside if inside.strip() else b"") + close

    def _without_comma(self, start: int, end: int) -> bytes:
        """The text between two members. A comma in a comment stays."""
        return re.sub(rb"(?s)(//[^\n]*|/\*.*?\*/)|,", rb"\1", self.source[start:end])

    def _margin(self, node: Node) -> bytes:
        line = self.source[self.source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
        return line[: len(line) - len(line.lstrip())]

    def _read(self, node: Node) -> Any:
        return json.loads(self.plain[node.start_byte : node.end_byte].decode())

    def _dump(self, value: Any, *, one_line: bool = False) -> bytes:
        indent = None if one_line else self.indent.decode()
        text = json.dumps(value, indent=indent, ensure_ascii=False)
        # Half of a surrogate pair, which JSON allows as an escape, is written back as one.
        return text.encode(errors="backslashreplace")
