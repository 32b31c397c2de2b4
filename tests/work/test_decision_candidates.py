def candidates(api):
    return {each["title"]: each for each in api.get("/decisions/candidates")["candidates"]}


def test_candidates_wait_for_a_verdict_and_go_with_their_source(api, cli):
    event = api.post("/events", text="Sync. We decided to use Redis because it is there.")["event"]
    api.post("/events", text="Planning call", decision="Ship on Fridays")
    api.post("/events", text="We have not decided on a queue. If we agreed to pay, fine.")
    api.remember("캐시는 끄기로 했다.")
    found = candidates(api)
    assert set(found) == {"We decided to use Redis", "Ship on Fridays", "캐시는 끄기로 했다"}
    assert api.get("/decisions")["total"] == 0
    cli("decisions", "confirm", found["We decided to use Redis"]["id"], "--title", "Use Redis")
    cli("decisions", "confirm", found["Ship on Fridays"]["id"], "--dismiss")
    api.post("/decisions/confirm", id=found["Ship on Fridays"]["id"], expect=404)
    assert len(cli("decisions", "candidates").splitlines()) == 2
    [decision] = api.get("/decisions")["decisions"]
    assert (decision["title"], decision["rationale"]) == ("Use Redis", "it is there")
    api.post("/forget", ids=[event["id"]])
    assert "Redis" not in str(api.get("/export"))
