import weakref

from agentmemory.capture.records import Observation
from agentmemory.core.jobs import Worker
from agentmemory.store.parsed_lately import ParsedLately
from agentmemory.store.query import Query
from tests.support.needs import eventually

AGAIN = Query(reread=True)


def test_a_record_read_again_is_parsed_once_until_it_changes_or_goes(api):
    call, records = api.workspace.system_call("test"), api.workspace.store.records
    fields = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_output": "old"}
    with call.write() as transaction:
        transaction.put(Observation(id="o", session_id="s", timestamp=call.now, **fields))
    (first,) = records.find(Observation, AGAIN)
    assert first.call.output == "old"
    assert next(records.stream(Observation, AGAIN)) is first
    with call.write() as transaction:
        changed = transaction.put(first.changed(tool_output="new"))
    assert changed.call.output == "new"
    assert records.first(Observation, AGAIN).call.output == "new"
    kept = weakref.ref(records.first(Observation, AGAIN))
    assert kept() is not None
    with call.write() as transaction:
        transaction.delete(changed)
    assert records.find(Observation, AGAIN) == []
    assert kept() is None


def test_the_oldest_make_room():
    lately, parsed = ParsedLately(most_characters=6), []

    def parse(kind, value):
        parsed.append(value)
        return value

    for value in ("aaa", "bbb", "aaa", "ccc", "bbb", "aaa", "too long", "too long"):
        assert lately.parse(Observation, value, parse) == value
    assert parsed == ["aaa", "bbb", "ccc", "aaa", "too long", "too long"]


def test_they_are_let_go_once_no_job_is_waiting(api):
    api.run_command("make")
    kept = weakref.ref(api.workspace.store.records.first(Observation, AGAIN))
    assert kept() is not None
    api.workspace.service(Worker).start()
    eventually(lambda: kept() is None)
