def content(api, label, **fields):
    return api.get("/slot", label=label, **fields)["slot"]["content"]


def test_creating_twice_says_so_and_keeps_the_old_text(api):
    first = api.post("/slot", label="todo", content="one", sizeLimit=50, expect=201)
    second = api.post("/slot", name="todo", content="two", expect=200)
    assert (first["replaced"], second["replaced"]) == (False, True)
    assert second["slot"]["sizeLimit"] == 50
    versions = api.get("/record", id=second["slot"]["id"])["versions"]
    assert [version["record"]["content"] for version in versions] == ["one"]


def test_project_slots_are_per_project_and_shadow_global_ones(api):
    api.post("/slot", label="style", content="everywhere", scope="global")
    api.post("/slot", label="style", content="only a", scope="project", project="a")
    api.post("/slot/append", label="guidance", text="for a", project="a")
    assert content(api, "style", project="a") == "only a"
    assert content(api, "style", project="b") == content(api, "style") == "everywhere"
    assert content(api, "guidance", project="b") == ""


def test_saving_for_one_project_never_overwrites_a_global_slot(api):
    api.post("/slot", label="style", content="everywhere", scope="global")
    api.post("/slot", label="style", content="only a", project="a", expect=201)
    assert content(api, "style", project="b") == "everywhere"


def test_one_projects_edit_of_a_shared_slot_stays_its_own(api):
    api.post("/slot/append", label="guidance", text="shared")
    api.post("/slot/append", label="guidance", text="mine", project="a")
    assert content(api, "guidance", project="a") == "shared\nmine"
    assert content(api, "guidance", project="b") == "shared"


def test_refused_edits_change_nothing(api):
    version = api.post("/slot", label="note", content="12345", sizeLimit=8)["slot"]["version"]
    refused = api.post("/slot/append", label="note", text="6789", expect=413)
    assert (refused["sizeLimit"], refused["currentSize"]) == (8, 5)
    api.post("/slot/replace", label="note", content="agent")
    api.post("/slot/replace", label="note", content="stale", expectedVersion=version, expect=409)
    api.post("/slot", label="note", readOnly=True)
    api.post("/slot/replace", label="note", content="locked", expect=400)
    api.delete("/slot", label="note", expect=400)
    api.post("/slot", label="Bad Label", expect=400)
    assert content(api, "note") == "agent"


def test_a_slot_can_be_emptied_or_deleted_and_a_built_in_one_stays_usable(api):
    assert len(api.get("/slots")["slots"]) == 8
    api.post("/slot/append", label="persona", text="terse")
    assert api.post("/slot/replace", label="persona", content="")["size"] == 0
    for label in ("persona", "guidance"):
        assert api.http.delete("/agentmemory/slot", params={"label": label}).status_code == 200
        assert api.post("/slot/append", label=label, text="again")["size"] == 5
    api.post("/slot", label="own")
    api.delete("/slot", label="own")
    api.get("/slot", label="own", expect=404)


def test_reflection_adds_lines_that_go_when_their_source_is_forgotten(api):
    api.post("/slot/append", label="pending_items", text="by hand", project="shop")
    todo = api.observe({"prompt": "TODO: tune the wombat9 cache"}, "prompt_submit")["observationId"]
    api.observe({"tool_name": "Edit", "tool_input": {"file_path": "/code/shop/cart.py"}})
    assert api.post("/slot/reflect", sessionId="s1")["applied"] == 3
    assert api.post("/slot/reflect", sessionId="s1")["applied"] == 0
    assert (
        content(api, "pending_items", project="shop") == "by hand\n- TODO: tune the wombat9 cache"
    )
    assert "cart.py" in content(api, "project_context", project="shop")
    api.post("/forget", observationIds=[todo])
    assert content(api, "pending_items", project="shop") == "by hand"


def test_forgetting_reaches_a_slots_history_and_leaves_the_rest_of_it(api):
    slot = {"label": "pending_items", "project": "shop"}
    api.post("/slot/replace", content="by hand", **slot)
    api.observe({"prompt": "TODO: tune wombat9"}, "prompt_submit")
    api.post("/slot/reflect", sessionId="s1")
    slot_id = api.post("/slot/replace", content="", **slot)["slot"]["id"]
    api.observe({"prompt": "TODO: other"}, "prompt_submit", session="s2")
    api.post("/slot/reflect", sessionId="s2")
    api.post("/forget", sessionId="s1")
    history = str(api.get("/record", id=slot_id))
    assert "by hand" in history
    assert "wombat9" not in history
