"""Splitting a hand-written file, such as MEMORY.md or CLAUDE.md, into notes that stand alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentmemory.transfer.markdown import qualifiers as words
from agentmemory.transfer.markdown.blocks import BOLD, SENTENCE_END, Block, read_blocks

_LONGEST_LEAD_IN = 160
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_END = Block("heading", "")
_LISTED = ("item", "row")


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    # Outermost first.
    headings: tuple[str, ...]
    # The headings and introductions that it cannot be understood without, outermost first.
    context: tuple[str, ...] = ()

    def standing_alone(self) -> str:
        """The text with its context: "push to main" lacks its "Never"."""
        joined = (each + (" " if each.endswith(SENTENCE_END) else ": ") for each in self.context)
        return "".join(joined) + self.text


@dataclass(slots=True)
class _Section:
    level: int
    heading: str | None
    # Lines that introduce several lists or subsections, and have no list of their own.
    lead_ins: Sequence[str] = ()


def split_notes(text: str) -> list[Note]:
    """A note is a list item with its sub-items, a paragraph with its code, or a table row."""
    blocks, splitter = read_blocks(text), _Splitter()
    for before, block, after in zip([_END, *blocks], blocks, [*blocks[1:], _END], strict=False):
        splitter.take(before, block, after)
    return splitter.without_repeated_labels()


class _Splitter:
    def __init__(self) -> None:
        self.notes: list[Note] = []
        self._sections = [_Section(0, None)]
        # What introduces the present list, and items in it that introduce those after them.
        self._lead_ins: list[str] = []
        self._leading_items: list[str] = []
        # Lead-ins that qualify a list which has not begun yet.
        self._waiting: list[str] = []
        # Everything since a negative lead-in, and the note that repeats it after a break.
        self._passage: list[Block] = []
        self._passage_note: int | None = None
        # Lines that say nothing by themselves.
        self._labels: set[str] = set()
        self._within: tuple[str, ...] = ()
        # Where the latest list's notes begin.
        self._list_start = 0

    def without_repeated_labels(self) -> list[Note]:
        """Leave out a note that only introduces later ones, which hold all of it."""
        kept: list[Note] = []
        contexts: set[str] = set()
        for note in reversed(self.notes):
            if note.text not in self._labels or _gist(note.text) not in contexts:
                kept.append(note)
                contexts.update(note.context)
        return kept[::-1]

    def take(self, before: Block, block: Block, after: Block) -> None:
        self._within = block.within
        if self._passage:
            self._passage.append(block)
        if block.kind == "heading":
            self._heading(before, block, after)
        elif block.kind == "rule":
            self._end_list()
        elif block.kind in _LISTED:
            self._entry(before, block, after)
        elif block.kind != "code":
            self._paragraph(before, block, after)
        elif before.kind in ("heading", "rule", "row"):
            self._add(block.text)
        else:
            self._extend_last(block.text)

    def _heading(self, before: Block, block: Block, after: Block) -> None:
        level, innermost = block.level, self._sections[-1]
        if level == BOLD:
            # Bold lines have no levels. One right below another is inside it, and so are its like.
            level = max(innermost.level + (before.kind == "heading"), BOLD)
            if words.is_positive(block.text) and before.kind != "heading":
                level = BOLD
        if self._waiting and level > innermost.level:
            innermost.lead_ins = self._waiting
        self._sections = [each for each in self._sections if each.level < level]
        self._end_list()
        if words.is_positive(block.text):
            self._sections[-1].lead_ins = ()
        ends_here = after.kind == "heading" and after.level <= block.level
        if ends_here and len(block.text.split()) >= 3:
            self._add(block.text)
        self._sections.append(_Section(level, block.text.rstrip(":")))

    def _paragraph(self, before: Block, block: Block, after: Block) -> None:
        text = block.text
        introduced = self._lead_ins and (block.kind == "line" or before.kind == "paragraph")
        if not introduced:
            self._lead_ins, self._leading_items = [], []
        qualifies_more = words.qualifies(text) and words.points_ahead(text)
        if after.kind in _LISTED and _introduces_a_list(text):
            self._introduce(block)
        elif after.kind in ("paragraph", "line") and qualifies_more:
            self._introduce(block)
            self._waiting = list(self._lead_ins)
        elif before.kind == "item" and words.is_negative(text) and words.points_back(text):
            self._join_list(text)
        elif not introduced and before.kind == "paragraph" and self._awaits_prohibitions():
            # It may be the next thing that is forbidden, or a new subject.
            self._extend_last(text)
        else:
            self._add(text)
            if qualifies_more:
                self._waiting.append(_gist(text))
            if after.kind != "line":
                self._lead_ins = []

    def _awaits_prohibitions(self) -> bool:
        """Whether a line such as "Never:" has had only paragraphs below it."""
        return bool(self._waiting and self._passage) and words.ends_in_colon(self._passage[0].text)

    def _join_list(self, verdict: str) -> None:
        """The items above a "Never do any of the above" cannot stand without it."""
        items = self.notes[self._list_start :]
        del self.notes[self._list_start :]
        self._end_list()
        shared = items[0].context
        lines = (each.text if each.context == shared else each.standing_alone() for each in items)
        text = "".join(f"- {line}\n" for line in lines) + verdict
        self.notes.append(replace(items[0], text=text))

    def _introduce(self, block: Block) -> None:
        section = self._sections[-1]
        if words.is_positive(block.text) or words.is_negative(block.text):
            section.lead_ins, self._waiting = (), []
        elif self._waiting and self._lead_ins and not block.text.endswith(SENTENCE_END):
            section.lead_ins, self._waiting = self._waiting, []
        self._lead_ins, self._leading_items = [], []
        self._add(block.text)
        if _is_only_a_lead_in(block.text):
            self._labels.add(block.text)
        self._lead_ins = [*self._waiting, _gist(block.text)]
        is_open = words.points_ahead(block.text) or _is_only_a_lead_in(block.text)
        self._passage = [block] if is_open and words.is_negative(block.text) else []
        self._passage_note = None

    def _entry(self, before: Block, block: Block, after: Block) -> None:
        self._lead_ins, self._waiting = self._lead_ins or self._waiting, []
        if before.kind not in _LISTED:
            self._list_start = len(self.notes)
        is_bold_command = block.text.startswith(("**", "__")) and words.only_commands(block.text)
        is_label = "\n" not in block.text and (words.ends_in_colon(block.text) or is_bold_command)
        if self._passage and not self._lead_ins:
            self._repeat_passage()
        elif block.kind == after.kind == "item" and is_label:
            outer = self._leading_items if before.text in self._labels else []
            self._leading_items = [] if words.is_positive(block.text) else outer
            self._add(block.text)
            if _is_only_a_lead_in(block.text):
                self._labels.add(block.text)
            self._leading_items = [*self._leading_items, _gist(block.text)]
        else:
            self._add(block.text)

    def _repeat_passage(self) -> None:
        """A list goes on below a paragraph, and may or may not still be under its "Never". Either
        guess could reverse a rule, so the whole passage is one note."""
        lines = (f"- {each.text}" if each.kind == "item" else each.text for each in self._passage)
        if self._passage_note is not None:
            del self.notes[self._passage_note]
        self._passage_note = self._list_start = len(self.notes)
        self._add("\n".join(lines))

    def _end_list(self) -> None:
        self._lead_ins, self._leading_items, self._waiting = [], [], []
        self._passage, self._passage_note = [], None

    def _extend_last(self, text: str) -> None:
        self.notes[-1] = replace(self.notes[-1], text=f"{self.notes[-1].text}\n\n{text}")

    def _add(self, text: str) -> None:
        context: list[str] = []
        for depth, section in enumerate(self._sections, 1 - len(self._sections)):
            # A condition far above is more likely part of a title. Below one, every heading counts.
            counts = words.qualifies if depth >= -1 else words.is_negative
            if section.heading and (context or counts(section.heading)):
                context.append(section.heading)
            context += section.lead_ins
        context = [*self._within, *context, *self._lead_ins, *self._leading_items]
        headings = tuple(each.heading for each in self._sections if each.heading is not None)
        self.notes.append(Note(text, headings, tuple(context)))


def _introduces_a_list(text: str) -> bool:
    """Of a paragraph right above one. A line that is no sentence is a label, in any language."""
    is_label = "\n" not in text and not text.rstrip("*_").endswith(SENTENCE_END)
    is_short_label = is_label and len(text.split()) <= 5
    return is_short_label or words.points_ahead(text) or words.is_negative(text)


def _is_only_a_lead_in(text: str) -> bool:
    """Whether it says nothing by itself, and all of it is repeated in the notes it introduces."""
    is_open = words.ends_in_colon(text) or not text.rstrip("*_").endswith(SENTENCE_END)
    return is_open and len(text) <= _LONGEST_LEAD_IN


def _gist(text: str) -> str:
    """A lead-in on one line. Of a long one, the last sentence and those that qualify."""
    text = words.without_colon(" ".join(text.split()))
    if len(text) <= _LONGEST_LEAD_IN:
        return text
    *earlier, last = filter(None, _BETWEEN_SENTENCES.split(text))
    return " ".join([*filter(words.qualifies, earlier), last])
