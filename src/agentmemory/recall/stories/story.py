"""The few lines that put a hit on past work in its place."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Literal, TypeGuard

from agentmemory.capture.records import Commit, Observation, Summary
from agentmemory.capture.summaries.closing_message import gist
from agentmemory.common import events
from agentmemory.common.text import one_line
from agentmemory.knowledge.memories.staleness import EDITS
from agentmemory.recall.stories.episode import INSTANT, Episode, episode_of, request_of
from agentmemory.store.query import SEARCHABLE, Query
from agentmemory.store.reader import Reader
from agentmemory.store.record import Model, Record

_MOST_FILES, _MOST_COMMITS, _MOST_STEERING = 4, 2, 3
_MOST_WATCHED = 30
_LONGEST_ENDING, _LONGEST_SUBJECT = 280, 80

_LEFT_OUT = " […] "

Unedited = Literal["no edit captured"]


class EditedSince(Model):
    files: list[str]
    more_files: int | None = None
    last: date


class Story(Model):
    """A field is absent where nothing shows it."""

    # The request before, where `asked` leans on it, as "ok, do that" does.
    asked_before: str | None = None
    asked: str | None = None
    # Of a whole session, whose ending answers this request and not the first.
    last_asked: str | None = None
    # Short prompts that followed the request.
    then: list[str] | None = None
    edited: list[str] | None = None
    more_edited: int | None = None
    commits: list[str] | None = None
    more_commits: int | None = None
    check: str | None = None
    # The agent's own words, which nothing has verified.
    agent_said: str | None = None
    # Absent when it has no files. Work that no hook saw may have changed them all the same.
    edited_since: EditedSince | Unedited | None = None


def stories(
    records: Reader, found: Iterable[Record], most: int, as_of: datetime | None = None
) -> dict[str, Story]:
    """By id, a story for the first hit in each of the first `most` pieces of work."""
    until = as_of + INSTANT if as_of else None
    told: dict[str, Story] = {}
    episodes: list[Episode] = []
    for record in found:
        if most == 0:
            break
        if isinstance(record, Summary) and record.handover:
            story = _of_session(records, record, until)
        elif _is_work(record) and not any(_is_in(record, e) for e in episodes):
            episodes.append(episode_of(records, record, until))
            story = _of_event(record, episodes[-1], until)
        else:
            continue
        most -= 1
        if story.to_json():
            told[record.id] = story
    return told


def what_was_asked(episode: Episode) -> tuple[str | None, list[str] | None]:
    """The request, and the short prompts that followed it."""
    requests = list(dict.fromkeys(filter(None, map(request_of, episode.prompts))))
    return next(iter(requests), None), requests[1:][-_MOST_STEERING:] or None


def ending(episode: Episode, moment: datetime) -> str | None:
    """The main sentences of the reply that tells how the work at this moment turned out.

    After edits that is the next one, since a later one only answers "commit". With no edits it is
    the last, since an earlier one may only propose what "yes" then had done.
    """
    replies = episode.reply_after(moment)
    ordered = replies if episode.edits else reversed(replies)
    gists = (gist(reply.assistant_response or "", _LONGEST_ENDING, _LEFT_OUT) for reply in ordered)
    return next(filter(None, gists), None)


def commit_line(commit: Commit) -> str:
    subject = (commit.message or "").strip().partition("\n")[0]
    return f"{commit.short_sha} {one_line(subject, _LONGEST_SUBJECT)}".strip()


def _is_work(record: Record) -> TypeGuard[Observation]:
    """A compaction retells the whole session, so the request beside it is not its own."""
    if not isinstance(record, Observation):
        return False
    return bool(record.tool_name or record.user_prompt or record.hook_type == events.REPLY)


def _is_in(event: Observation, episode: Episode) -> bool:
    started = episode.start is None or episode.start <= event.timestamp
    running = episode.end is None or event.timestamp < episode.end
    return event.session_id == episode.session_id and started and running


def _of_event(event: Observation, episode: Episode, until: datetime | None) -> Story:
    asked, then = what_was_asked(episode)
    edited = sorted(episode.edits, key=lambda path: path not in event.files)
    commits = list(map(commit_line, episode.commits))
    last_edit = max([event.timestamp, *episode.edits.values()])
    # A read has no edits of its own to go stale, but what it showed can.
    watched = dict.fromkeys(event.files, event.timestamp) | episode.edits
    story = _done(edited, commits)
    story.then, story.check = then, episode.last_check() if edited or event.tool_name else None
    story.agent_said = ending(episode, last_edit)
    story.edited_since = _edited_since(episode.records, event.project, watched, until)
    is_the_request = episode.prompts[:1] == [event]
    if story.to_json() or not is_the_request:
        story.asked, story.asked_before = asked, episode.request_before()
    return story


def _of_session(records: Reader, summary: Summary, until: datetime | None) -> Story:
    note = summary.handover
    assert note
    story = _done(summary.files_modified, note.commits)
    story.asked = one_line(note.task or next(iter(note.asked), ""), 160) or None
    story.last_asked = one_line(note.last_request or "", 160) or None
    story.check = note.last_check
    story.agent_said = gist(note.outcome or "", _LONGEST_ENDING) or None
    watched = dict.fromkeys(summary.files_modified, summary.created_at)
    story.edited_since = _edited_since(records, summary.project, watched, until)
    return story


def _done(edited: Sequence[str], commits: Sequence[str]) -> Story:
    return Story(
        edited=list(edited[:_MOST_FILES]) or None,
        more_edited=len(edited[_MOST_FILES:]) or None,
        commits=list(commits[-_MOST_COMMITS:]) or None,
        more_commits=len(commits[:-_MOST_COMMITS]) or None,
    )


def _edited_since(
    records: Reader, project: str | None, files: Mapping[str, datetime], until: datetime | None
) -> EditedSince | Unedited | None:
    watched = dict(list(files.items())[:_MOST_WATCHED])
    if not watched:
        return None
    later = Query(
        project=project,
        include_global=False,
        types=EDITS,
        states=SEARCHABLE,
        tags=[f"file:{path}" for path in watched],
        after=min(watched.values()) + INSTANT,
        before=until,
    )
    last = {group.name: group.latest for group in records.tag_counts(Observation, "file:", later)}
    changed = [path for path, seen in watched.items() if last.get(path, seen) > seen]
    if not changed:
        return "no edit captured" if len(watched) == len(files) else None
    return EditedSince(
        files=changed[:_MOST_FILES],
        more_files=len(changed[_MOST_FILES:]) or None,
        last=max(last[path] for path in changed).date(),
    )
