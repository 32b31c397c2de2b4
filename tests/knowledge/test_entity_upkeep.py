def test_a_link_is_suggested_for_prose_only_and_can_be_added(api, cli):
    api.remember("[[Ledger]] owns invoices")
    api.post("/facts", subject="cache", predicate="is", object="enabled")
    plain = api.remember("`Ledger` is slow, so restart Ledger nightly", tier="archival")
    api.remember("Ledgers, Ledger.py and Ledger Nano are enabled")
    [suggestion] = api.get("/links/suggestions")["suggestions"]
    assert (suggestion["memoryId"], suggestion["entity"]) == (plain["id"], "Ledger")
    assert "`Ledger` is slow, so restart [[Ledger]]" in cli(
        "entities", "link", plain["id"], "Ledger"
    )
    assert cli("entities", "suggest-links") == "No suggestions.\n"
    api.post("/links", memoryId=plain["id"], entity="Ledger", expect=409)


def test_a_bloated_page_is_condensed_without_repeats_or_guesses(api, cli):
    api.remember("[[Other]] is small")
    api.post("/facts", subject="Ledger", predicate="port", object="8080")
    api.remember("[[Ledger]] is owned by finance. They are in the annex.", tier="core")
    api.remember("[[Ledger]] may leak", confidence="hypothesis")
    assert "summary" not in api.get("/brief", entity="Ledger")
    for number in range(12):
        api.remember(f"[[Ledger]] ran its nightly batch job number {number}")
    [summary] = api.get("/entities/summaries")["summaries"]
    first, second, third = summary["text"].splitlines()
    assert (first, second) == ("Ledger port 8080.", "[[Ledger]] is owned by finance.")
    assert "nightly" in third
    assert api.get("/brief", entity="Ledger")["summary"]["ids"] == summary["ids"]
    assert "nightly" not in cli("entities", "summarize", "Ledger", "--max-length", 60)
