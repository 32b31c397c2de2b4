"""Reads a session's observations, and gathers what it was about and which files it touched."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from agentmemory.advice.practice import files_read
from agentmemory.advice.task.checkout import Checkout
from agentmemory.advice.task.records import RULES_VERSION, PastTask, past_task_id, with_folders
from agentmemory.advice.task.request import is_compound, read_request
from agentmemory.advice.task.vocabulary import vocabulary_of
from agentmemory.capture.records import Observation, Session, summary_id
from agentmemory.common import events
from agentmemory.common.tool_calls import shell
from agentmemory.common.tool_calls.call import ToolCall, ToolKind
from agentmemory.search.text.analyzer import VERSION as ANALYZER_VERSION
from agentmemory.search.text.analyzer import Analyzer

_OPENING_WORDS, _ASKED_WORDS, _ALL_WORDS = 60, 150, 300
_READ_OF_TEXT = 3000
_WORDS_OF_FILE = 30
_MOST_FILES = 40
_MOST_DEFINITIONS = 400
_READ_FOR_VOCABULARY = 16_000
_WORD = re.compile(r"[^\W\d]\w{3,63}")
_FILE_NAME = re.compile(r"[\w./\\:@+-]{1,200}\.[A-Za-z]\w{0,9}")

# A line that opens a function or a type, in most languages, after any line number.
_DEFINITION = re.compile(
    r"(?m)^[ \t\d→|:+]{0,40}(?:(?:export|default|pub\S{0,8}|private|protected|static|async) ){0,3}"
    r"(?:def|fn|fun|func(?: \([^()\n]{1,80}\))?|function|class|struct|enum|trait|interface|type"
    r"|(?<=export )const) (\w{1,64})"
)
_DELETED_BY_PATCH = re.compile(
    r"(?m)^\*\*\* (?:Delete File: (.+)|Update File: (.+)\n\*\*\* Move to: )"
)
_MISSING = re.compile(r"(?i)does not exist|no such file|file not found")
_REMOVES = ("rm", "git rm", "unlink", "del", "Remove-Item")
_MOVES = ("mv", "git mv", "Move-Item")


def rules_for(analyzer: Analyzer) -> str:
    return f"{RULES_VERSION}:{analyzer.language}:{ANALYZER_VERSION}"


class TaskOutline:
    def __init__(self, session: Session, checkout: Checkout, analyzer: Analyzer) -> None:
        self._session, self._checkout, self._analyzer = session, checkout, analyzer
        self._opening: list[str] = []
        self._asked: dict[str, None] = {}
        self._replied: dict[str, None] = {}
        self._edits: Counter[str] = Counter()
        self._reads: Counter[str] = Counter()
        self._written: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._defined: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._gone: dict[str, None] = {}
        self._edited_at: dict[str, int] = {}
        self._vocabulary: defaultdict[str, Counter[str]] = defaultdict(Counter)
        # The latest comes last.
        self._handled: dict[str, None] = {}
        self.observation_ids: list[str] = []

    def add(self, observation: Observation) -> None:
        if observation.user_prompt:
            request = read_request(observation.user_prompt, self._analyzer)
            if request.is_real:
                self._opening = self._opening or request.terms[:_OPENING_WORDS]
                self._asked |= dict.fromkeys(request.terms)
        elif observation.hook_type == events.REPLY:
            self._replied |= dict.fromkeys(self._terms(observation.assistant_response or ""))
        else:
            names_files = self._add_command(observation)
            if not (self._add_call(observation) or names_files):
                return
        self.observation_ids.append(observation.id)

    def add_change(self, path: str, observation_id: str) -> None:
        """A change that git saw. A script or a formatter makes one with no edit to show for it."""
        for file in self._inside([path]):
            if file not in self._edits and not _is_under(file, self._gone):
                self._edits[file] = 0
                self.observation_ids.append(observation_id)

    def past_task(self) -> PastTask:
        session = self._session
        edited = [file for file, _ in self._edits.most_common(_MOST_FILES)]
        read = [file for file, _ in self._reads.most_common() if file not in self._edits]
        del read[_MOST_FILES:]
        defined, room = {}, _MOST_DEFINITIONS
        for file in (*edited, *read):
            if names := list(self._defined[file])[:room]:
                defined[file], room = " ".join(names), room - len(names)
        words = dict.fromkeys([*islice(self._asked, _ASKED_WORDS), *self._replied])
        return PastTask(
            id=past_task_id(session.id),
            session_id=session.id,
            project=session.project,
            agent_id=session.agent_id,
            author=session.author,
            ended_at=session.last_active,
            made_with=rules_for(self._analyzer),
            checkout=self._checkout.top,
            branch=session.branch,
            opening=" ".join(self._opening),
            words=" ".join(islice(words, _ALL_WORDS)),
            edited={
                file: " ".join(word for word, _ in self._written[file].most_common(_WORDS_OF_FILE))
                for file in edited
            },
            edited_at={file: self._edited_at[file] for file in edited if file in self._edited_at},
            read=read,
            vocabulary={
                file: vocabulary_of(self._vocabulary[file], self._analyzer)
                for file in (*edited, *read)
            },
            handled=list(self._handled)[-2 * _MOST_FILES :],
            defined=defined,
            gone=list(self._gone)[-2 * _MOST_FILES :],
            source_ids=[session.id, summary_id(session.id), *dict.fromkeys(self.observation_ids)],
        )

    def _add_command(self, observation: Observation) -> bool:
        """Return whether it named anything that may be a file."""
        call, files = observation.call, []
        for step in shell.steps(call.command) if call and call.command else ():
            names = filter(_FILE_NAME.fullmatch, (word.strip("'\"") for word in step.words[1:]))
            files += self._inside(posixpath.join(step.folder, name) for name in names)
        for file in files:
            self._handled.pop(file, None)
            self._handled[file] = None
        return bool(files)

    def _add_call(self, observation: Observation) -> bool:
        """Return whether the call showed anything about the project's files."""
        call, files = observation.call, self._inside(observation.files)
        gone = self._inside(_gone_after(observation, call)) if call else []
        if observation.type in (ToolKind.EDIT, ToolKind.WRITE):
            self._edits.update(files)
            self._edited_at |= dict.fromkeys(files, int(observation.timestamp.timestamp()))
            text = "\n".join(call.added_lines) if call else ""
            if len(files) == 1:
                self._written[files[0]].update(self._terms(text))
        elif observation.type == ToolKind.READ:
            self._reads.update(files)
            text = call.output if call else ""
        else:
            # A command such as `cat`.
            shown = dict(files_read(observation))
            files, text = self._inside(shown), "".join(shown.values())
            self._reads.update(files)
        # Of several files in one call, nothing says which holds what.
        if len(files) == 1:
            names = filter(is_compound, _DEFINITION.findall(text))
            self._defined[files[0]] |= dict.fromkeys(names)
            self._vocabulary[files[0]].update(_WORD.findall(text[:_READ_FOR_VOCABULARY]))
        for file in files:
            self._gone.pop(file, None)
        for counts in (self._edits, self._reads) if gone else ():
            for file in [each for each in counts if _is_under(each, gone)]:
                del counts[file]
        self._gone |= dict.fromkeys(gone)
        return bool(files or gone)

    def _inside(self, paths: Iterable[str]) -> list[str]:
        return list(filter(None, map(self._checkout.project_path, paths)))

    def _terms(self, text: str) -> list[str]:
        return self._analyzer.query_terms(text[:_READ_OF_TEXT])


def _is_under(path: str, places: Collection[str]) -> bool:
    return any(place in places for place in with_folders(path))


def _gone_after(observation: Observation, call: ToolCall) -> Iterator[str]:
    if observation.type == "error" and call.kind is ToolKind.READ and _MISSING.search(call.output):
        yield from observation.files
    elif observation.type == ToolKind.EDIT:
        yield from ((old or moved).strip() for old, moved in _DELETED_BY_PATCH.findall(call.patch))
    elif observation.type in (ToolKind.COMMAND, "error") and not call.cancelled:
        # `rm old.py && pytest` may fail after the file has gone, but `rm old.py` alone did not.
        steps = shell.steps(call.command)
        for step in steps[:-1] if observation.type == "error" else steps:
            if step.action in (*_REMOVES, *_MOVES) and "--cached" not in step.flags:
                arguments = (word.strip("'\"") for word in step.words[len(step.action.split()) :])
                named = [word for word in arguments if not word.startswith("-")]
                for path in named[:-1] if step.action in _MOVES else named:
                    yield posixpath.join(step.folder, path)
