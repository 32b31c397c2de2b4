"""Fits sections of text into a number of characters, and keeps account of what did not fit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentmemory.common.text import one_line, shorten

CUT_MARKER = " [cut to fit]"
_SMALLEST_USEFUL_CUT = 60
# Ours and the hosts' have a hyphen or an underscore, or name a role. `<div>` and `List<T>` do not.
_TAG_OPENING = re.compile(
    r"(?i)(?:<|&lt;)(?=\||\s*+/?\s*+(?:agentmemory|[a-z]++[-_:][\w:-]++(?:\s[^<>]{0,300})?(?:>|&gt;)"
    r"|(?:system|user|assistant|human|instructions?|function|invoke|tool)\b))"
)
_OWN_QUOTES = str.maketrans("“”`", '""\'')


@dataclass(frozen=True, slots=True)
class Item:
    """One record, ready to show: dated, and with the id to look it up by."""

    id: str
    text: str
    # Shown instead when the text does not fit.
    brief: str | None = None
    # What it says, without date or id. Of items that say the same, only the first is shown.
    gist: str | None = None
    # Likewise for items that word one finding differently.
    topic: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    items: Sequence[Item]
    # How much of the room it may take before later sections have had theirs.
    share: float = 0.25
    # Cut long items to fit, where other sections leave them out.
    cut: bool = False
    # Records of this sort that were not even loaded.
    more: int = 0


@dataclass(frozen=True, slots=True)
class Fitted:
    section: Section
    shown: dict[Item, str]

    def text(self) -> str:
        if not self.shown:
            return ""
        lines = (self.shown[item] for item in self.section.items if item in self.shown)
        return f"\n## {as_data(self.section.title)}\n" + "".join(line + "\n" for line in lines)


def as_data(text: str) -> str:
    """Keep stored text from opening or closing one of our wrappers, or one of the host's."""
    return _TAG_OPENING.sub("‹", text)


def json_as_data(text: str) -> str:
    """The same for JSON, by an escape that changes nothing for a program that parses it."""
    return _TAG_OPENING.sub(lambda tag: f"\\u{ord(tag[0][0]):04x}{tag[0][1:]}", text)


def quoted(text: str, limit: int) -> str:
    """Stored text on one line, in quotation marks that it cannot close."""
    return f"“{as_data(one_line(text, limit)).translate(_OWN_QUOTES)}”"


def as_code(text: str, limit: int) -> str:
    """A stored command on one line, in backticks that it cannot close."""
    return f"`{as_data(one_line(text, limit)).translate(_OWN_QUOTES)}`"


def bullet(text: str) -> str:
    """Indent what follows the first line, so that stored text cannot pose as a heading."""
    return "- " + "\n  ".join(filter(str.strip, text.strip().splitlines()))


def fit(sections: Sequence[Section], room: int) -> list[Fitted]:
    """Give each section its share in order, then hand what is left to the earliest."""
    fitted: list[Fitted] = []
    left = room
    for section in sections:
        fitted.append(_fill(section, min(left, int(room * section.share))))
        left -= len(fitted[-1].text())
    for position, section in enumerate(sections):
        left += len(fitted[position].text())
        fitted[position] = _fill(section, left)
        left -= len(fitted[position].text())
    return fitted


def _fill(section: Section, room: int) -> Fitted:
    room -= len(f"\n## {section.title}\n")
    shown: dict[Item, str] = {}
    # Shortest first when cutting, so that a huge item cannot push out a small one.
    items = sorted(section.items, key=lambda item: len(item.text)) if section.cut else section.items
    for position, item in enumerate(items):
        allowance = room
        if section.cut:
            allowance = min(room, max(room // (len(items) - position), 2 * _SMALLEST_USEFUL_CUT))
        text = next(
            (form for form in (item.text, item.brief) if form and len(form) < allowance), None
        )
        if text is None and section.cut and allowance > _SMALLEST_USEFUL_CUT:
            text = shorten(item.brief or item.text, allowance - len(CUT_MARKER) - 1) + CUT_MARKER
        if text is not None:
            shown[item] = as_data(text)
            room -= len(text) + 1
    return Fitted(section, shown)
