from agentmemory.capture.records import Observation, Session
from agentmemory.store.query import Query
from agentmemory.store.row import terms_of


def test_appended_records_are_found_and_presence_tells_stored_from_forgotten(api):
    call, store = api.workspace.system_call("test"), api.workspace.store
    names = ["kept", "deleted", "hidden"]
    made = [
        Observation(id=name, session_id="s", timestamp=call.now, title=name, event_keys=[name])
        for name in names
    ]
    with call.write() as transaction:
        transaction.append([(each, terms_of(each, store.analyze)) for each in made])
    assert store.records.find(Observation, Query(order="stored")) == made
    (seq,) = store.records.match(Observation, store.analyze("hidden"), Query(), 5)
    with call.write() as transaction:
        transaction.delete(made[1])
        transaction.hide([seq])
    ids, tags = [*names, "new"], [f"event:{name}" for name in (*names, "new")]
    found = store.records.presence(Observation, ids, tags)
    assert found == ({"kept"}, {"deleted", "hidden"}, {"event:kept"})
    assert store.records.presence(Session, ids, tags) == (set(), set(), set())
