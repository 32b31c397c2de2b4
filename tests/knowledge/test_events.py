def texts(api, **filters):
    return [event["text"] for event in api.get("/events", **filters)["events"]]


def test_filters_on_the_log_all_hold_at_once(api):
    api.post("/events", event="Outage", tags="ops, Pager", entity="billing", at="2026-01-05")
    api.post("/events", text="Release", tags=["ops"], importance="high", entity="search")
    api.advance(hours=1)
    api.tool("memory_event_log", text="Demo", entity="billing")
    assert texts(api) == ["Demo", "Release", "Outage"]
    assert texts(api, tag="ops", entity="Billing") == texts(api, tag="pager") == ["Outage"]
    assert texts(api, importance="high") == ["Release"]
    assert texts(api, before="2026-02-01") == ["Outage"]
    assert texts(api, entity="nobody") == []
    api.post("/events", text="Party", importance="huge", expect=400)
